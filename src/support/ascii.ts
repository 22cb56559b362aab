export const LF = 10;
export const CR = 13;
export const DOLLAR = 36;
export const PERCENT = 37;
export const STAR = 42;
export const MINUS = 45;
export const POINT = 46;
export const ZERO = 48;
