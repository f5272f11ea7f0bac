INSERT INTO users (status, role, sizes, prefs, limits) VALUES
  (-1, 'admin', '{large,small}', '{"tone": "cold"}', NULL),
  (NULL, NULL, NULL, '{"tone": "C", "mail": null}', '{}'),
  (0, 'retired', NULL, NULL, NULL);
