// Preloaded into a server under test, so that it sees the memory limit of a container.
process.constrainedMemory = () => Number(process.env.CONTAINER_MB) * 2 ** 20;
