"""The store's format. Version N is what the first N migrations make; a released one is never edited."""

APPLICATION_ID = int.from_bytes(b"IAdt", "big")

MIGRATIONS: list[list[str]] = [
    [
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
        # A retired class stays, because earlier revisions name it and its ids are never reused.
        """CREATE TABLE classes (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            coco_id INTEGER NOT NULL UNIQUE,
            yolo_id INTEGER NOT NULL UNIQUE,
            colour TEXT,
            retired INTEGER NOT NULL DEFAULT 0,
            merged_into INTEGER REFERENCES classes)""",
        "CREATE UNIQUE INDEX live_class_names ON classes (name) WHERE NOT retired",
        """CREATE TABLE images (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            path TEXT NOT NULL UNIQUE,
            sort_key TEXT NOT NULL,
            shuffle_key INTEGER NOT NULL,
            state TEXT NOT NULL DEFAULT 'unseen',
            revision INTEGER NOT NULL DEFAULT 0,
            width INTEGER NOT NULL DEFAULT 0,
            height INTEGER NOT NULL DEFAULT 0,
            bytes INTEGER NOT NULL,
            modified_ns INTEGER NOT NULL,
            digest TEXT,
            captured_at TEXT,
            problem TEXT,
            note TEXT,
            missing INTEGER NOT NULL DEFAULT 0,
            changed INTEGER NOT NULL DEFAULT 0,
            flagged INTEGER NOT NULL DEFAULT 0,
            split TEXT)""",
        "CREATE INDEX images_by_name ON images (sort_key)",
        """CREATE INDEX open_by_name ON images (sort_key)
            WHERE state IN ('unseen', 'in_progress') AND problem IS NULL AND NOT missing""",
        """CREATE INDEX open_shuffled ON images (shuffle_key)
            WHERE state IN ('unseen', 'in_progress') AND problem IS NULL AND NOT missing""",
        # The image list's filters and counts.
        "CREATE INDEX images_by_state ON images (state, sort_key)",
        "CREATE INDEX flagged_images ON images (sort_key) WHERE flagged",
        "CREATE INDEX changed_images ON images (sort_key) WHERE changed",
        "CREATE INDEX unusable_images ON images (sort_key) WHERE (problem IS NOT NULL OR missing)",
        # The worker follows labels through `revisions`, and their files through this.
        "CREATE TABLE file_changes (id INTEGER PRIMARY KEY AUTOINCREMENT, image_id INTEGER NOT NULL UNIQUE)",
        """CREATE TRIGGER note_file_change AFTER UPDATE OF path, modified_ns, width, problem, missing, changed
            ON images WHEN new.revision > 0 BEGIN
                DELETE FROM file_changes WHERE image_id = new.id;
                INSERT INTO file_changes (image_id) VALUES (new.id);
            END""",
        # An import or a bulk edit: revisions that are undone together.
        """CREATE TABLE batches (
            id INTEGER PRIMARY KEY,
            kind TEXT NOT NULL,
            source TEXT NOT NULL,
            made_at REAL NOT NULL,
            details TEXT,
            undone INTEGER NOT NULL DEFAULT 0)""",
        "CREATE TABLE class_sets (id INTEGER PRIMARY KEY, members TEXT NOT NULL UNIQUE)",
        # Rows are only ever added, so `id` orders every change and a reader can go on from any point.
        """CREATE TABLE revisions (
            id INTEGER PRIMARY KEY,
            image_id INTEGER NOT NULL REFERENCES images,
            number INTEGER NOT NULL,
            state TEXT NOT NULL,
            covers INTEGER NOT NULL REFERENCES class_sets,
            author TEXT,
            saved_at REAL NOT NULL,
            batch INTEGER REFERENCES batches,
            chosen_by TEXT,
            boxes TEXT NOT NULL,
            shown TEXT NOT NULL,
            rejected TEXT NOT NULL,
            UNIQUE (image_id, number))""",
        # An index of each image's newest revision, for counts and filters.
        """CREATE TABLE box_counts (
            image_id INTEGER NOT NULL REFERENCES images,
            class_id INTEGER NOT NULL REFERENCES classes,
            count INTEGER NOT NULL,
            PRIMARY KEY (image_id, class_id)) WITHOUT ROWID""",
        "CREATE INDEX box_counts_by_class ON box_counts (class_id, image_id, count)",
        # Another model's output cannot be computed again, so it does not live in the cache.
        """CREATE TABLE imported_proposals (
            image_id INTEGER NOT NULL REFERENCES images,
            batch INTEGER NOT NULL REFERENCES batches,
            proposals TEXT NOT NULL,
            PRIMARY KEY (image_id, batch))""",
    ],
]
