CREATE TABLE authors (
  id bigserial PRIMARY KEY, "FullName" text, age int, born_on date, role int, token uuid, address jsonb
);
CREATE TABLE posts (
  id bigserial PRIMARY KEY, title varchar(80), views int, rating float, price numeric(10, 2), pinned boolean, state text,
  labels varchar(20)[], meta jsonb, body text, published_at timestamp(0), edited_at timestamp, author_id bigint
);
CREATE TABLE comments (id uuid PRIMARY KEY, text text, likes int, post_id bigint);
CREATE TABLE tags (id bigserial PRIMARY KEY, name text);
CREATE TABLE post_tags (post_id bigint, tag_id bigint, main boolean);
CREATE SCHEMA old;
CREATE TABLE old.tags (LIKE tags);
CREATE TABLE old_tags (LIKE tags);
