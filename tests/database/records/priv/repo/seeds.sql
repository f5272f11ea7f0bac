insert into authors (name, mail, age, role, labels, home, offices, inserted_at, updated_at) values
  ('Ada', 'ada@a', 36, 'writer', '{a,b}',
   '{"id": "aaaaaaaa-0000-4000-8000-000000000001", "city": "Rome", "floor": 2, "kind": "home",
     "inserted_at": "2020-01-01T00:00:00", "updated_at": "2020-01-01T00:00:00"}',
   '[]', '2020-01-01', '2020-01-02'),
  ('Bo', 'bo@b', 41, 'reader', null, null, null, '2020-01-01', '2020-01-02'),
  ('Cy', null, null, null, '{}', null, null, '2020-01-01', '2020-01-02');

insert into profiles (id, bio, author_id) values ('bbbbbbbb-0000-4000-8000-000000000001', 'hi', 1);

insert into posts (title, views, state, version, author_id, created_at, updated_at) values
  ('one', 3, 'live', 1, 1, '2020-02-01', '2020-02-02'),
  ('two', 9, 'draft', 2147483647, 1, '2020-02-01', '2020-02-02'),
  (null, null, 'live', 1, 2, '2020-02-01', '2020-02-02'),
  ('lost', 1, 'gone', null, null, '2020-02-01', '2020-02-02'),
  ('five', null, 'gone', 4, 1, '2020-02-01', '2020-02-02');

insert into comments (body, origin, raw, post_id, author_id) values
  ('first', 'web', 'r', 1, 2), ('second', 'web', 'r', 2, 2), ('third', 'mail', 'r', 1, 1),
  ('fourth', null, null, 3, null);

insert into tags values
  ('cccccccc-0000-4000-8000-000000000001', 'red', 1),
  ('cccccccc-0000-4000-8000-000000000002', 'blue', 5),
  ('cccccccc-0000-4000-8000-000000000003', 'idle', null);

insert into posts_tags values
  (1, 'cccccccc-0000-4000-8000-000000000001'), (2, 'cccccccc-0000-4000-8000-000000000001'),
  (1, 'cccccccc-0000-4000-8000-000000000002');

insert into likes values (1, 2, false, '2020-03-01'), (1, 1, true, '2020-03-01');
insert into audit.tags values ('cccccccc-0000-4000-8000-000000000001', 'audited', 2);
