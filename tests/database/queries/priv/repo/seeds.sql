INSERT INTO authors ("FullName", age, born_on, role, token, address) VALUES
  ('ada', 36, '1990-12-10', 5, '00000000-0000-0000-0000-00000000000a', '{"city": "London", "floor": 2}'),
  ('bo', 20, '2006-02-28', 1, NULL, NULL),
  ('o''neil', NULL, NULL, 2, '00000000-0000-0000-0000-00000000000b', '{"city": "Cork"}'),
  (NULL, 20, '2006-03-01', NULL, NULL, NULL);
INSERT INTO posts (title, views, rating, price, pinned, state, labels, meta, body, published_at, edited_at, author_id) VALUES
  ('ada', 10, 4.5, 9.99, true, 'live', '{a,b}', '{"kind": "news", "n": 2, "deep": {"on": true}}', 'one', '2020-01-31 12:00:00', '2020-02-01 00:00:00.123456', 1),
  ('second', 0, 0.5, 10, false, 'draft', '{}', '{"kind": "note", "list": [1, 2]}', 'two', NULL, NULL, 1),
  ('bo', 20, NULL, 0.5, NULL, 'live', '{b}', NULL, NULL, '2021-06-15 00:00:00', '2021-06-15 00:00:00', 2),
  (NULL, NULL, 2.0, NULL, false, 'gone', NULL, '{}', NULL, '2020-03-01 08:30:00', '2019-12-31 23:59:59.999999', NULL),
  ('fifth', 3, 4.5, 100, true, NULL, '{c,a}', '{"n": 3}', NULL, '2099-01-01 00:00:00', NULL, 3);
INSERT INTO comments VALUES
  ('00000000-0000-0000-0000-00000000000a', 'nice', 3, 1),
  ('00000000-0000-0000-0000-00000000000b', 'ada', NULL, 1),
  ('00000000-0000-0000-0000-00000000000c', 'no', 0, 3),
  ('00000000-0000-0000-0000-00000000000d', NULL, 20, NULL);
INSERT INTO tags (name) VALUES ('elixir'), ('go'), ('sql');
INSERT INTO post_tags VALUES (1, 1, true), (1, 2, false), (3, 2, true), (3, 3, true);
INSERT INTO old.tags VALUES (7, 'perl');
INSERT INTO old_tags VALUES (8, 'cobol');
