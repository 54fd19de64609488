// The report's data, as content.py writes it, and the part of it that the address selects.

async function readReport() {
  const { type, textContent } = byId("data");
  if (type === "application/json") return JSON.parse(textContent);
  const packed = atob(textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = packed.charCodeAt(at);
  return new Response(
    new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")),
  ).json();
}

const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
const isFinding = (mark) => mark.status === "undeclared";

const report = await readReport();
const isAudit = report.scope === "audit";
const isFleet = isAudit && report.changes.length > 1;
// In the address, a change is chosen by this key.
const CHANGE = isAudit ? "repository" : "commit";

for (const change of report.changes) {
  change.files = change.files.map((file) => ({
    owners: [],
    marks: [],
    code: [],
    origins: [],
    ...file,
    change,
    folder: folderOf(file.path),
    lines: named(file.lines),
  }));
  change.tallies = change.tallies.map((tally) => ({ ...tally, lines: named(tally.lines) }));
  change.added = change.added.map(([month, lines]) => ({ month, lines: named(lines) }));
  change.lines = total(change.files);
}
const changesByKey = new Map(report.changes.map((change) => [change.key, change]));

// The changes, files and tallies that the whole page is narrowed to.
function select() {
  const [key, directory, only] = [CHANGE, "directory", "only"].map((name) => state().get(name));
  const change = changesByKey.get(key);
  const changes = change ? [change] : report.changes;
  const narrowed = (isInside) => ({
    change,
    changes,
    spansRepositories: isFleet && !change,
    files: changes.flatMap(({ files }) => files.filter(isInside)),
    tallies: changes.flatMap(({ tallies }) => tallies.filter(isInside)),
  });
  const missing = change ? null : key;
  const whole = () => ({ ...narrowed(() => true), directory: "", missing });
  if ((!directory && !only) || (isFleet && !change)) return whole();
  const place = directory?.replace(/\/$/, "") ?? "";
  const part = narrowed(
    ({ folder }) => folder === place || (!only && folder.startsWith(`${place}/`)),
  );
  if (!part.files.length) return { ...whole(), missing: missing ?? directory };
  return { ...part, directory: place, onlyFiles: Boolean(only), isPart: true, missing };
}

function openEntries({ changes }) {
  const [path, key] = [state().get("file"), state().get("in")];
  const among = changesByKey.has(key) ? [changesByKey.get(key)] : changes;
  return among.flatMap(({ files }) =>
    files.filter((file) => file.path === path && isReadable(file)),
  );
}

const toDirectory = (directory, only = null) => ({ directory, only });
const toChange = (change) => ({ ...without(PLACE), [CHANGE]: change.key });
const toFile = (file, finding = null) => ({
  file: file.path,
  in: report.changes.length > 1 && file.change.key,
  finding,
});

// The selection as a tree of repositories, directories and files. Each node has a `name`, its
// `lines`, and where it leads `to`. A folder that holds only a folder shares its node, so that
// src/main/java/ is one step.
function branches(files, directory, change) {
  const start = directory ? directory.length + 1 : 0;
  const nextName = ({ path }) => [path.slice(start, path.indexOf("/", start) + 1 || undefined)];
  return totalBy(files, nextName).map(({ name, members, lines }) => {
    const path = members[0].path.slice(0, start) + name;
    if (!name.endsWith("/")) return { name, path, lines, members, to: leadToFile(members) };
    const deepest = sharedFolder(members);
    return {
      name: `${deepest.slice(start)}/`,
      path: `${deepest}/`,
      lines,
      to: { ...(change && toChange(change)), ...toDirectory(deepest) },
      children: () => branches(members, deepest, change),
    };
  });
}

function tree({ spansRepositories, changes, files, directory }, isWanted) {
  if (!spansRepositories) return branches(files.filter(isWanted), directory, null);
  return changes
    .filter(({ files }) => files.some(isWanted))
    .map((change) => ({
      name: change.key,
      path: change.key,
      lines: change.lines,
      to: toChange(change),
      children: () => branches(change.files.filter(isWanted), "", change),
    }));
}

function sharedFolder(files) {
  let shared = files[0].folder;
  for (const { path } of files) while (!path.startsWith(`${shared}/`)) shared = folderOf(shared);
  return shared;
}

// In a history, one path has an entry for each commit that added to it. Without `in`, all open.
function leadToFile(entries) {
  const readable = entries.filter(isReadable);
  if (!readable.length) return null;
  return readable.length > 1 ? { ...toFile(readable[0]), in: null } : toFile(readable[0]);
}

const isReadable = (file) => file.marks.length > 0 || file.code.length > 0;
const placeOf = (file, selection) =>
  selection.spansRepositories ? `${file.change.key}/${file.path}` : file.path;
