/** The line under the image's name: why it was chosen, or in a team, who has worked on it. */

import { api } from "../api.js";
import { element, nextFrame, soon, write } from "../dom.js";
import { isInLine } from "../model/navigation.js";
import { ignoreRefusal, on, state } from "../model/state.js";

const NAMES = new Intl.ListFormat("en");

let known = { id: 0, revision: 0, authors: /** @type {string[]} */ ([]) };

function update() {
  const { doc } = state;
  const authors = doc?.id === known.id ? known.authors : [];
  const reason = doc && !state.review && !state.followsList && isInLine(doc.id) && doc.view.reason;
  const isNews = authors.some((name) => name !== state.name) || (authors.length && !reason);
  const text = isNews ? `Labelled by ${NAMES.format(authors)}` : reason || "";
  const line = element("byline", HTMLElement);
  write(line, text);
  line.title = text;
}

async function learnAuthors() {
  const { doc } = state;
  if (!state.name || !doc?.revision) return;
  // While the person edits, the history gains only their own name.
  if (known.id === doc.id && (known.revision === doc.revision || (doc.stamp && known.authors.includes(state.name))))
    return;
  const { id, revision } = doc;
  const history = await api.history(id);
  known = { id, revision, authors: [...new Set(history.reverse().flatMap(({ author }) => author ?? []))] };
  update();
}

export function startByline() {
  on(["sheet", "order"], nextFrame(update));
  on(
    ["sheet"],
    soon(150, () => learnAuthors().catch(ignoreRefusal)),
  );
}
