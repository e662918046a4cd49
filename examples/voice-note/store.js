// Notes in IndexedDB. A note is {id, title, created, lines: [{at, text}], summary, summarised}.

const done = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const opening = indexedDB.open("voice-note", 1);
opening.onupgradeneeded = () => opening.result.createObjectStore("notes", { keyPath: "id" });
const database = done(opening);

async function write(work) {
  const transaction = (await database).transaction("notes", "readwrite");
  work(transaction.objectStore("notes"));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

export async function all() {
  const notes = await done((await database).transaction("notes").objectStore("notes").getAll());
  return notes.sort((first, second) => second.created - first.created);
}

// It edits the stored note and not this tab's copy, so that two tabs lose none of each other's changes.
export const change = (blank, edit) =>
  write((notes) => {
    notes.get(blank.id).onsuccess = ({ target }) => {
      const note = target.result ?? structuredClone(blank);
      edit(note);
      notes.put(note);
    };
  });

export const remove = (id) => write((notes) => notes.delete(id));
