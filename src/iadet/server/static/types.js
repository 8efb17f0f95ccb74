/** Shapes that the modules share. Those named Wire, and View and Status, are the server's own. */

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Corners */
/** @typedef {[boolean, boolean, boolean, boolean]} Edges Which of left, top, right and bottom a drag moves. */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {"unseen" | "in_progress" | "skipped" | "done"} ImageState */
/** @typedef {"drawn" | "accepted" | "edited" | "imported" | "model"} Origin */

/**
 * @typedef {object} Details What a box or proposal carries besides its class.
 * @property {Corners} box
 * @property {number} [score]
 * @property {Origin} [origin]
 * @property {number | string | null} [id]
 * @property {boolean} [difficult]
 * @property {boolean} [iscrowd]
 */
/** @typedef {Details & {label: string}} WireBox */
/** @typedef {Details & {key: number, classId: number}} Item A box in the page. A rename leaves its class id right. */

/**
 * @typedef {object} View
 * @property {number} id
 * @property {string} path
 * @property {number} width
 * @property {number} height
 * @property {number} revision
 * @property {ImageState} state
 * @property {WireBox[]} boxes
 * @property {WireBox[]} proposals
 * @property {WireBox[]} candidates
 * @property {WireBox[]} rejected
 * @property {boolean} predicted
 * @property {string | null} problem
 * @property {string | null} note
 * @property {boolean} missing
 * @property {boolean} changed
 * @property {boolean} flagged
 * @property {number[]} upcoming
 * @property {string | null} reason Why it was chosen.
 */

/**
 * @typedef {object} Sheet Everything about an image that undo restores. An edit makes a new one.
 * @property {Item[]} boxes
 * @property {Item[]} proposals Still undecided.
 * @property {Item[]} decided Proposals that were accepted, corrected or rejected, as they were shown.
 * @property {Item[]} removed Boxes taken away one by one or by area: examples of what is not wanted.
 * @property {ImageState} state
 * @property {boolean} flagged
 */

/** @typedef {"reopen" | "boxes" | "confirm" | "skip" | "flag"} Task */

/**
 * @typedef {object} Doc An image that the page holds.
 * @property {number} id
 * @property {View} view What the server last said.
 * @property {number} revision The revision that `sheet` builds on.
 * @property {Sheet} sheet
 * @property {Item[]} candidates
 * @property {Item[]} offered Proposals that came late and are not shown yet.
 * @property {number[]} upcoming The annotator's line, as of the last fetch of this image.
 * @property {Set<Task>} tasks What the server has still to be told.
 * @property {string[]} known Versions of the boxes that this page read or sent, which are no conflict.
 * @property {number} stamp Grows with each edit and save, so that an older answer is told apart.
 * @property {View | null} conflict Someone else's version, until the user chooses.
 * @property {string | null} failure Why the last save failed.
 */

/** @typedef {{id: number, name: string, colour: string | null, retired: boolean, merged_into: number | null}} ClassEntry */

/**
 * @typedef {object} Status
 * @property {string} project
 * @property {string} folder
 * @property {boolean} scanning
 * @property {{phase: string, message: string, progress: number | null, examples: number, device: string | null}} model
 * @property {ClassEntry[]} classes
 * @property {{images: Record<string, number>, boxes: Record<number, number>, remarks: string[]}} counts
 */

/** @typedef {{subset: string, classId: number | null, search: string}} Filter */
/** @typedef {{position: number, previous: number | null, next: number | null}} Place */
/** @typedef {Pick<View, "id" | "path" | "state" | "problem" | "missing" | "changed" | "flagged"> & {boxes: number}} ListedImage */
/** @typedef {{image_id: number, path: string, revision: number, index: number, box: Corners}} FoundBox */
/** @typedef {{number: number, state: ImageState, boxes: WireBox[], author: string | null, saved_at: number, batch: number | null}} Revision */
/** @typedef {{at: number, images: number, shown: number, accepted: number, assisted: number, unassisted: number}} Totals */
/** @typedef {{kind: "edit" | "empty", batch: number, text: string, at: number}} Bulk A change to many images. */

/**
 * @typedef {object} Order
 * @property {string} name
 * @property {string[]} choices
 * @property {number | null} like_image
 * @property {Corners | null} like_box
 * @property {number} scored
 * @property {boolean} ready
 * @property {boolean} mostly_empty
 * @property {string | null} problem
 */
/** @typedef {{id: number, path: string}} EmptyImage */

/** @typedef {{value: number, low: number, high: number}} Interval */
/** @typedef {"precision" | "recall" | "objects_left" | "objects_missed" | "seconds_left"} Figure */
/** @typedef {{samples: number, images_left: number, notes: string[]} & Record<Figure, Interval | null>} Estimate */

/**
 * @typedef {object} Job
 * @property {"rest" | "mistakes"} kind
 * @property {"running" | "done" | "cancelled" | "failed"} state
 * @property {string} stage
 * @property {number} done
 * @property {number} total
 * @property {string} message
 */

/** @typedef {"missing" | "stray" | "loose" | "wrong_class"} Reason */
/** @typedef {{image_id: number, reason: Reason, label: string, box: Corners, proposal: WireBox | null}} Mistake */
/** @typedef {{reason: Reason, doubted: Item, better?: Item}} Suspect `better` is what the model would put there. */
/** @typedef {{id: number, suspect?: Suspect}} Stop An image in a review. */
/** @typedef {{kind: Job["kind"], stops: Stop[], total: number, at: number}} Review */

/** @typedef {{name: string | null, images: number, boxes: number, last_saved_at: number}} Member */
/** @typedef {{ask_name: boolean, you: string | null, members: Member[]}} Team */

export {};
