// Text into elements. Everything goes in as text, never as markup.

function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function grammar(kinds) {
  const groups = Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`);
  return new RegExp(groups.join("|"), "g");
}

const STRING = /"(?:[^"\\]|\\.)*"/;
const NUMBER = /(?<![\w.])-?(?:0x[\da-fA-F]+|\d+(?:\.\d+)?)[a-zA-Z]{0,3}\b/;

const GRAMMARS = {
  mlir: grammar({
    comment: /\/\/.*/,
    op: /(?<=^\s*(?:%[^=]*= )?)"?[a-z]\w*\.[\w.]+"?/,
    string: STRING,
    value: /%[\w$.#-]+/,
    symbol: /@(?:[\w$.]+|"(?:[^"\\]|\\.)*")/,
    type: /(?:![\w.]+|\b(?:memref|vector)(?=<))(?:<[^<>]*>)?|\b(?:index|[su]?i\d+|b?f\d+)\b/,
    number: NUMBER,
  }),
  python: grammar({
    comment: /#.*/,
    string: /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/,
    keyword: /\b(?:def|return|for|in|if|else|elif|lambda|not|and|or|True|False|None)\b/,
    symbol: /^\s*@[\w.]+|(?<=def )\w+/,
    value: /\w+(?=\()/,
    number: NUMBER,
  }),
  asm: grammar({
    comment: /\/\/.*|# .*/,
    symbol: /^[\w.$"]+:/,
    op: /(?<=^\s+)[A-Za-z][\w.]*/,
    value: /%\w+|\b(?:[a-z]\d+(?:\.\w+)?|sp|[xw]zr|zero|ra|[tumnTUMN]#\d)\b/,
    number: NUMBER,
  }),
  cpp: grammar({
    comment: /\/\/.*/,
    string: STRING,
    keyword: /#include|\b(?:for|if|else|while|break|static|inline|void|namespace|__\w+__)\b/,
    op: /\b(?:Reg|AscendC)::[\w:]+/,
    type: /\b(?:u?int\d+_t|bool)\b/,
    number: NUMBER,
  }),
};

const LONGEST_COLOURED = 2000;

/** A line of code, as strings and coloured spans. */
function coloured(line, language) {
  const parts = [];
  let done = 0;
  for (const match of line.slice(0, LONGEST_COLOURED).matchAll(GRAMMARS[language] ?? GRAMMARS.asm)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    parts.push(line.slice(done, match.index), element("span", kind, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, line.slice(done)];
}

/** A docstring as paragraphs. Indented or fenced ones, tables and lists keep their layout. */
function prose(text) {
  return text.split(/\n\n+/).filter(Boolean).map((paragraph) => {
    if (/^( {4}|```|\||- )/.test(paragraph)) {
      return element("pre", "", paragraph.replace(/^```.*\n?|^ {4}/gm, ""));
    }
    const parts = paragraph.split("`").map((part, n) => (n % 2 ? element("code", "", part) : part));
    return element("p", "", ...parts);
  });
}

const mnemonic = (op) => op.split(".").at(-1);
const inFull = (number) => number.toLocaleString("en");
const inBrief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const counted = (number, noun) => `${inFull(number)} ${noun}${number === 1 ? "" : "s"}`;
