CREATE TABLE makers (id bigserial PRIMARY KEY, name text);
CREATE TABLE items (
  id bigserial PRIMARY KEY, name text, sku text, count integer CONSTRAINT count_is_small CHECK (count < 50),
  weight float8, price numeric, active boolean, state text, level integer, flags text[], labels text[],
  sizes jsonb, extra jsonb, blob bytea, token uuid, day date, opens time(0), seen_at timestamp(0),
  sold_at timestamp, version integer, home jsonb, depot jsonb, note jsonb, stops jsonb, notes jsonb,
  maker_id bigint REFERENCES makers,
  CONSTRAINT items_day_exclusion EXCLUDE (day WITH =)
);
CREATE UNIQUE INDEX items_name_index ON items (name);
CREATE UNIQUE INDEX items_sku_count_index ON items (sku, count);
CREATE TABLE parts (id bigserial PRIMARY KEY, label text, origin text, item_id bigint REFERENCES items);
CREATE UNIQUE INDEX parts_label_index ON parts (label);
