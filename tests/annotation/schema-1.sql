PRAGMA application_id = 1265070697;
PRAGMA user_version = 1;
CREATE TABLE settings (name TEXT PRIMARY KEY, value NOT NULL);
CREATE TABLE sentences (id INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE, held_out INTEGER NOT NULL DEFAULT 0);
CREATE INDEX held_out ON sentences (id) WHERE held_out;
CREATE TABLE labels (name TEXT PRIMARY KEY);
CREATE TABLE answers (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, time TEXT NOT NULL, author TEXT NOT NULL,
    source TEXT NOT NULL, seconds REAL NOT NULL, layer TEXT NOT NULL, question TEXT NOT NULL, marks TEXT NOT NULL,
    undone TEXT);
CREATE INDEX undone ON answers (number) WHERE undone IS NOT NULL;
INSERT INTO settings VALUES ('revision', 9), ('model', 'zh'), ('standard', 'gcdt');
INSERT INTO sentences VALUES (0, '听雨不归走进了房间。', 0), (1, '我们都认识他。', 1);
INSERT INTO labels VALUES ('侠客');
INSERT INTO answers VALUES
(1, 'words', '2027-01-04T10:00:00.000+00:00', 'test', 'simulated', 2.5, 'words', '["words","听雨不归",[[0,0,4,0,4]]]', '[[0,"gaps",0,4,"|---|"]]', NULL),
(2, 'entity', '2027-01-04T10:00:05.000+00:00', 'test', 'simulated', 4, 'entities', 'null', '[[0,"entity",0,10,"O"],[0,"entity",0,4,"侠客"]]', NULL),
(3, 'head', '2027-01-04T10:00:09.000+00:00', 'test', 'simulated', 4, 'trees', 'null', '[[0,"head",0,4,[4,6]],[0,"head",4,6,null]]', NULL),
(4, 'undone', '2027-01-04T10:00:12.000+00:00', 'test', 'simulated', 1, 'words', 'null', '[[0,"gaps",2,2,"|"]]', '2027-01-04T10:00:13.000+00:00'),
(5, 'skip', '2027-01-04T10:00:15.000+00:00', 'test', 'simulated', 1, 'tags', '["tags","房间",[[0,7,9,7,9]]]', '[]', NULL);
