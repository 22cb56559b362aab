import { useState } from 'preact/hooks';

const choices = new URLSearchParams(location.search);

function writeUrl(): void {
  const url = new URL(location.href);
  url.search = choices.toString();
  history.replaceState(null, '', url);
}

// Going back to another tab of the page keeps the choices, so its older URL is brought up to date.
addEventListener('popstate', writeUrl);

/** A choice that lives in the URL, so that it survives Back and can be shared. An unknown value means `initial`. */
export function useUrlChoice<Option extends string>(
  name: string,
  options: readonly Option[],
  initial: Option = options[0],
): [Option, (option: Option) => void] {
  const [chosen, setChosen] = useState(() => options.find((option) => option === choices.get(name)) ?? initial);
  function choose(option: Option): void {
    choices.set(name, option);
    writeUrl();
    setChosen(option);
  }
  return [chosen, choose];
}
