-- The stages, and who runs each.

-- Raise a stage's version whenever its code gives other results. That changes its keys, and so
-- those of all its descendants. A dbt stage has the name of its model.
create or replace view lsm_core.stages (stage, runner, version) as
values
('load_dem', 'python', 1),
('load_raster', 'python', 2),
('load_shapes', 'python', 1),
('load_osm', 'python', 1),
('load_inventory', 'python', 1),
('terrain', 'python', 1),
('distance', 'python', 1),
('watersheds', 'python', 1),
('neighbours', 'python', 1),
('route', 'python', 1),
('viewshed', 'python', 1),
('buffer', 'python', 1),
('load_rain', 'python', 1),
('extent', 'python', 1),
('critical_events', 'python', 1),
('rain_events', 'python', 1),
('thresholds', 'python', 1),
('difference', 'python', 1),
('fit', 'python', 1),
('predict', 'python', 1),
('snapshots', 'sql', 1),
('records', 'dbt', 1),
('landslides', 'dbt', 2),
('duplicates', 'dbt', 1),
('classes', 'dbt', 2),
('tiles', 'dbt', 2),
('searched_areas', 'dbt', 1),
('landslide_cells', 'dbt', 1),
('regions', 'dbt', 3),
('masks', 'dbt', 1),
('sample_masks', 'dbt', 1),
('presences', 'dbt', 1),
('samples', 'dbt', 1),
('moments', 'dbt', 1),
('sample_times', 'dbt', 1),
('features', 'dbt', 1),
('performance', 'dbt', 1),
('score_classes', 'dbt', 1),
-- Validation
('compare', 'python', 1),
-- Maps
('breaks', 'python', 1),
('domain', 'python', 1),
('adopt', 'python', 1),
-- Zones and assets
('load_places', 'python', 1),
('place_cells', 'dbt', 1),
('reach', 'python', 1),
('place_scores', 'python', 1),
('place_logits', 'python', 1),
-- Experiments. They fit models too, but do not descend from 'fit': raise both with it.
('experiment', 'python', 2),
('variant_fit', 'python', 1),
-- Publishing
('runs', 'dbt', 1);
