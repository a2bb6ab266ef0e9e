export type Shell = "posix" | "windows";

/** The kind of shell on this machine. A browser has no `process`, and names the system in `navigator`. */
function localShell(): Shell {
  const { process, navigator } = globalThis as { process?: { platform?: string }; navigator?: { platform?: string } };
  return /^win/i.test(process?.platform ?? navigator?.platform ?? "") ? "windows" : "posix";
}

const posixWord = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

/** Double quotes, since cmd.exe knows no others. PowerShell and Git Bash read an ordinary path in them alike. */
function windowsWord(word: string): string {
  if (/^[\w./-][\w@+=:./-]*$/.test(word)) return word;
  // A program reads backslashes before a quote as escapes, so they are doubled there.
  const quoted = (part: string): string => `"${part.replace(/\\+(?="|$)/g, "$&$&").replaceAll('"', '""')}"`;
  // cmd.exe expands %NAME% even within quotes, so each percent sign stands escaped outside them.
  return word.split("%").map(quoted).join("^%");
}

/** One word of a command that is printed for the user to paste, quoted if their shell would change it. */
export const shellWord = (word: string, shell: Shell = localShell()): string =>
  shell === "windows" ? windowsWord(word) : posixWord(word);

/** The same for a path, which a leading dash would turn into an option. */
export const shellPath = (path: string, shell?: Shell): string =>
  shellWord(path.startsWith("-") ? `./${path}` : path, shell);
