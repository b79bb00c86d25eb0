export type Paint = (text: string) => string;

export const colorful = !process.env.NO_COLOR;

const sgr =
  (on: number, off: number): Paint =>
  (text) =>
    text && `\x1b[${on}m${text}\x1b[${off}m`;

export const plain: Paint = (text) => text;
const color = (code: number) => (colorful ? sgr(code, 39) : plain);

export const bold = sgr(1, 22);
export const dim = sgr(2, 22);
export const italic = sgr(3, 23);
export const underline = sgr(4, 24);
export const inverse = sgr(7, 27);
export const struck = sgr(9, 29);
export const red = color(31);
export const green = color(32);
export const yellow = color(33);
export const cyan = color(36);
