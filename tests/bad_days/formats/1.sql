-- A project as commit 4cf879b stored it, with a row in every table. Never edit it.
PRAGMA application_id = 1229022324;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE batches (
            id INTEGER PRIMARY KEY,
            kind TEXT NOT NULL,
            source TEXT NOT NULL,
            made_at REAL NOT NULL,
            details TEXT,
            undone INTEGER NOT NULL DEFAULT 0);
INSERT INTO "batches" VALUES(1,'import','/tmp/album/labels.json',1.7988961608390190601e+09,'{"classes": [1, 2], "class_names": ["cat", "dog"], "added_classes": [1, 2], "earlier_splits": {}, "skipped": [], "numberings": [{"origin": "/tmp/album/labels.json", "images": {"1": "a.bmp", "2": "b.bmp"}, "classes": {"3": "cat", "7": "dog"}}]}',0);
INSERT INTO "batches" VALUES(2,'proposals','/tmp/album/model.json',1.79889616093386197088e+09,'{"classes": [1, 2], "class_names": ["cat", "dog"], "added_classes": [], "earlier_splits": {}, "skipped": [], "numberings": []}',0);
INSERT INTO "batches" VALUES(3,'merge','puppy',1.79889616101408505435e+09,'4',0);
CREATE TABLE box_counts (
            image_id INTEGER NOT NULL REFERENCES images,
            class_id INTEGER NOT NULL REFERENCES classes,
            count INTEGER NOT NULL,
            PRIMARY KEY (image_id, class_id)) WITHOUT ROWID;
INSERT INTO "box_counts" VALUES(1,1,1);
INSERT INTO "box_counts" VALUES(4,1,1);
INSERT INTO "box_counts" VALUES(7,2,2);
INSERT INTO "box_counts" VALUES(7,3,1);
CREATE TABLE class_sets (id INTEGER PRIMARY KEY, members TEXT NOT NULL UNIQUE);
INSERT INTO "class_sets" VALUES(1,'[1, 2]');
INSERT INTO "class_sets" VALUES(2,'[1, 2, 3, 4]');
INSERT INTO "class_sets" VALUES(3,'[1]');
INSERT INTO "class_sets" VALUES(4,'[]');
CREATE TABLE classes (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL,
            coco_id INTEGER NOT NULL UNIQUE,
            yolo_id INTEGER NOT NULL UNIQUE,
            colour TEXT,
            retired INTEGER NOT NULL DEFAULT 0,
            merged_into INTEGER REFERENCES classes);
INSERT INTO "classes" VALUES(1,'cat',3,0,'#aa3300',0,NULL);
INSERT INTO "classes" VALUES(2,'dog',7,1,NULL,0,NULL);
INSERT INTO "classes" VALUES(3,'mouton é',8,2,NULL,0,NULL);
INSERT INTO "classes" VALUES(4,'puppy',9,3,NULL,1,2);
CREATE TABLE file_changes (id INTEGER PRIMARY KEY AUTOINCREMENT, image_id INTEGER NOT NULL UNIQUE);
INSERT INTO "file_changes" VALUES(2,1);
CREATE TABLE images (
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
            split TEXT);
INSERT INTO "images" VALUES(1,'renamed.bmp','renamed.bmp',62501528432643298,'done',2,80,50,12054,1798896160470440331,'43c6e4564782ea4bb4f16bf80e03fc39',NULL,NULL,NULL,0,0,0,'train');
INSERT INTO "images" VALUES(2,'b.bmp','b.bmp',43463026519735308,'done',2,80,50,12054,1798896160470625689,'2c9e4e9d9b62c40f146f46045149bb90',NULL,NULL,NULL,0,0,0,'val');
INSERT INTO "images" VALUES(3,'c.bmp','c.bmp',47557431406887527,'in_progress',1,80,50,12054,1798896160470766122,'bf46fd0a5ba61a1d280039a3566f01b2',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "images" VALUES(4,'d.bmp','d.bmp',11770472864409582,'in_progress',1,80,50,12054,1798896160470904041,'95e407fe3ce2c52696248cc2a1f22372',NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "images" VALUES(5,'e.bmp','e.bmp',57383481320779498,'skipped',0,80,50,12054,1798896160471044624,NULL,NULL,NULL,NULL,0,0,1,NULL);
INSERT INTO "images" VALUES(6,'f.bmp','f.bmp',56408806766368256,'unseen',0,80,50,12054,1798896160471185839,NULL,NULL,NULL,NULL,0,0,0,NULL);
INSERT INTO "images" VALUES(7,'farm/羊.bmp','farm/羊.bmp',19235042808574157,'done',2,80,50,12054,1798896160471340279,'15335f7bcbdc35826cf05b5c02d04c90',NULL,NULL,NULL,0,0,0,'train');
CREATE TABLE imported_proposals (
            image_id INTEGER NOT NULL REFERENCES images,
            batch INTEGER NOT NULL REFERENCES batches,
            proposals TEXT NOT NULL,
            PRIMARY KEY (image_id, batch));
INSERT INTO "imported_proposals" VALUES(3,2,'[[2,[48.0,5.0,72.0,45.0],0.75]]');
CREATE TABLE revisions (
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
            UNIQUE (image_id, number));
INSERT INTO "revisions" VALUES(1,1,1,'done',1,NULL,1.79889616083911490444e+09,1,NULL,'[[1,[8.0,10.0,32.0,30.0],"imported",null,false,false]]','[]','[]');
INSERT INTO "revisions" VALUES(2,2,1,'done',1,NULL,1.79889616083911490444e+09,1,NULL,'[]','[]','[]');
INSERT INTO "revisions" VALUES(3,7,1,'done',2,'Zoë',1.79889616098593902587e+09,NULL,NULL,'[[3,[1.5,2.0,30.0,40.0],"drawn","s1",true,false],[2,[40.0,4.0,70.0,44.0],"accepted",2,false,true],[4,[3.0,3.0,9.0,9.0],"drawn",null,false,false]]','[[2,[40.0,4.0,70.0,44.0],0.9],[1,[5.0,5.0,20.0,20.0],0.5]]','[[1,[5.0,5.0,20.0,20.0],0.5]]');
INSERT INTO "revisions" VALUES(4,1,2,'done',3,NULL,1.79889616101439046855e+09,3,NULL,'[[1,[8.0,10.0,32.0,30.0],"imported",null,false,false]]','[]','[]');
INSERT INTO "revisions" VALUES(5,2,2,'done',3,NULL,1.79889616101439046855e+09,3,NULL,'[]','[]','[]');
INSERT INTO "revisions" VALUES(6,7,2,'done',2,NULL,1.79889616101439046855e+09,3,NULL,'[[3,[1.5,2.0,30.0,40.0],"drawn","s1",true,false],[2,[40.0,4.0,70.0,44.0],"accepted",2,false,true],[2,[3.0,3.0,9.0,9.0],"drawn",null,false,false]]','[]','[[1,[5.0,5.0,20.0,20.0],0.5]]');
INSERT INTO "revisions" VALUES(7,4,1,'in_progress',4,NULL,1.79889616109984517102e+09,NULL,NULL,'[[1,[2.0,2.0,12.0,12.0],"drawn",null,false,false]]','[]','[]');
INSERT INTO "revisions" VALUES(8,3,1,'in_progress',4,'Ana',1.79889616126520633697e+09,NULL,'file','[]','[[2,[48.0,5.0,72.0,45.0],0.75]]','[]');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('exported_coco','true');
INSERT INTO "settings" VALUES('exported_files','{"/tmp/album/coco.json": [897, 1798896161361661208]}');
INSERT INTO "settings" VALUES('first_listing','7');
INSERT INTO "settings" VALUES('id','"84536728"');
INSERT INTO "settings" VALUES('images','{"absolute": "/tmp/album/photos", "relative": ".."}');
INSERT INTO "settings" VALUES('seed','5');
CREATE UNIQUE INDEX live_class_names ON classes (name) WHERE NOT retired;
CREATE INDEX images_by_name ON images (sort_key);
CREATE INDEX open_by_name ON images (sort_key)
            WHERE state IN ('unseen', 'in_progress') AND problem IS NULL AND NOT missing;
CREATE INDEX open_shuffled ON images (shuffle_key)
            WHERE state IN ('unseen', 'in_progress') AND problem IS NULL AND NOT missing;
CREATE INDEX images_by_state ON images (state, sort_key);
CREATE INDEX flagged_images ON images (sort_key) WHERE flagged;
CREATE INDEX changed_images ON images (sort_key) WHERE changed;
CREATE INDEX unusable_images ON images (sort_key) WHERE (problem IS NOT NULL OR missing);
CREATE TRIGGER note_file_change AFTER UPDATE OF path, modified_ns, width, problem, missing, changed
            ON images WHEN new.revision > 0 BEGIN
                DELETE FROM file_changes WHERE image_id = new.id;
                INSERT INTO file_changes (image_id) VALUES (new.id);
            END;
CREATE INDEX box_counts_by_class ON box_counts (class_id, image_id, count);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('images',7);
INSERT INTO "sqlite_sequence" VALUES('file_changes',2);
COMMIT;
