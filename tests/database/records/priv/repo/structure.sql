create table authors (
  id bigserial primary key,
  name varchar(12) default 'nobody',
  mail text,
  age integer constraint adult check (age >= 18),
  rank integer default 7,
  role text,
  labels text[],
  home jsonb,
  offices jsonb,
  inserted_at timestamp(0) not null,
  updated_at timestamp(0) not null
);
create unique index authors_mail_index on authors (mail);

create table profiles (
  id uuid primary key,
  bio text,
  token uuid,
  data jsonb,
  price numeric(8, 2),
  author_id bigint references authors,
  inserted_at timestamp,
  updated_at timestamp
);

create table posts (
  id bigserial primary key,
  title text,
  views integer default 0,
  state text,
  version integer,
  author_id bigint references authors,
  created_at timestamp(0),
  updated_at timestamp(0)
);
create unique index posts_title_index on posts (title) where state = 'live';

create table comments (
  id bigserial primary key,
  body text constraint polite check (body <> 'rude'),
  origin text,
  size integer generated always as (length(body)) stored,
  raw text,
  post_id bigint references posts,
  author_id bigint references authors
);

create table tags (id uuid primary key, name text, uses integer default 1);
create unique index tags_name_index on tags (name);

create table posts_tags (post_id bigint references posts, tag_id uuid references tags);

create table likes (
  post_id bigint references posts,
  author_id bigint references authors,
  is_hidden boolean,
  inserted_at timestamp(0),
  primary key (post_id, author_id)
);

create schema audit;
create table audit.events (name text default 'unnamed');
create table audit.tags (id uuid primary key, name text, uses integer);
