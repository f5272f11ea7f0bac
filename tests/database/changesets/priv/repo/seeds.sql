INSERT INTO makers (name) VALUES ('Acme');
INSERT INTO items (name, sku, count, day, version, maker_id)
VALUES ('Lamp', 'L1', 3, '2020-02-29', 1, 1), ('taken', 'T', 1, NULL, 2, NULL);
INSERT INTO parts (label, item_id) VALUES ('bolt', 1), ('nut', 1);
