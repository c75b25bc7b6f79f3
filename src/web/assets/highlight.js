// Colours code by what most languages share. It only wraps text, and never parses it as markup.

const KEYWORDS = `as async await break case catch class const continue def default defer del do done
  elif else enum esac except export extends false False fi finally fn for from func function if impl
  import in interface lambda let loop match mod mut new nil None null package pass private pub public
  raise return self static struct switch then this throw trait true True try type use var void where
  while with yield SELECT FROM WHERE JOIN INSERT UPDATE DELETE CREATE TABLE`.split(/\s+/);

const RULES = {
  comment: /(?<!\S)(?:\/\/|#(?=[ !#])).*|(?<!\S)\/\*[^]{0,2000}?\*\//,
  string: /"""[^]{0,4000}?"""|"(?:\\.|[^"\\\n])*"|(?<![\w&<])'(?:\\.|[^'\\\n])*'|`[^`\n]*`/,
  keyword: new RegExp(`(?<![\\w./-])(?:${KEYWORDS.join("|")})(?![\\w/-])`),
  number: /(?<![\w./-])\d[\d_.]*\b/,
  call: /\b[A-Za-z_]\w*(?=!?\()/,
};
const TOKEN = new RegExp(
  Object.entries(RULES).map(([kind, rule]) => `(?<${kind}>${rule.source})`).join("|"),
  "g",
);
const PLAIN = /^language-(text|txt|plain|plaintext|markdown|md|console|log|diff)$/;
const LONGEST = 20000;

export function highlight(root) {
  for (const code of root.querySelectorAll("pre > code[class]")) {
    const text = code.textContent;
    if (PLAIN.test(code.className) || text.length > LONGEST) continue;
    const runs = document.createDocumentFragment();
    let done = 0;
    for (const match of text.matchAll(TOKEN)) {
      const token = document.createElement("span");
      token.className = `token-${Object.keys(RULES).find((kind) => match.groups[kind])}`;
      token.textContent = match[0];
      runs.append(text.slice(done, match.index), token);
      done = match.index + match[0].length;
    }
    code.replaceChildren(runs, text.slice(done));
  }
}
