CREATE TYPE role AS ENUM ('admin', 'guest', 'retired');
CREATE TABLE users (
  id bigserial PRIMARY KEY, status integer, role role, sizes text[], prefs jsonb, limits jsonb,
  wins integer, losses integer, name text
);
