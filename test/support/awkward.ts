// Text that is hard on parsers. Each maker takes about the size that it should give.

export const repeated = (unit, size) => unit.repeat(Math.ceil(size / unit.length));

/** 1,200 columns and 10,000 rows of one cell at a size of 25,000. */
export const wideTable = (size) =>
  `${repeated("a|", size * 0.096)}\n${repeated("-|", size * 0.096)}\n${repeated("x\n", size * 0.8)}`;

export const trailingCommas = (size) => `{"notes": [], "more": [${repeated("[1,],", size)}]}`;

export function ordinaryPage(size) {
  let page = "<h1>Catalogue</h1>";
  for (let at = 0; page.length < size; at++)
    page += `<div><h2>Item ${at}</h2><p>Some <b>bold</b> words, and <a href="/items/${at}">a link</a>.</p><ul><li>One</li><li>Two</li></ul></div>\n`;
  return `${page}<p>The end.</p>`;
}

export const BACKTRACKING = { pattern: "^(a+)+$", text: `${"a".repeat(40)}!` };

function seeded(pieces, size, seed) {
  let text = "";
  for (let state = seed; text.length < size; ) {
    state = (state * 48_271) % 2_147_483_647;
    text += pieces[state % pieces.length];
  }
  return text;
}

/** Deep, wide, unclosed, repeated and shuffled text, from a language's pairs of marks and its other words. */
export function awkwardShapes(pairs, words) {
  const shapes = {};
  for (const [open, close] of pairs) {
    const count = (size) => size / (open.length + close.length + 1);
    shapes[`deep ${open}`] = (size) => `${open.repeat(count(size))}a${close.repeat(count(size))}`;
    shapes[`wide ${open}`] = (size) => repeated(`${open}a${close}`, size);
    shapes[`unclosed ${open}`] = (size) => repeated(open, size);
    shapes[`unopened ${close}`] = (size) => repeated(close, size);
    shapes[`endless ${open}`] = (size) => open + repeated("a", size);
  }
  for (const word of words) shapes[`repeated ${word}`] = (size) => `${repeated(word, size)}!`;
  for (const seed of [1, 2, 3])
    shapes[`seed ${seed}`] = (size) => seeded([...pairs.flat(), ...words], size, seed);
  return shapes;
}
