export class LuaThread {
  status: 'suspended' | 'running' | 'normal' | 'dead' = 'suspended';
}
