-- The views of schema lsm. Users build on them: columns are only ever appended.
-- A column's name means the same everywhere, and is described once, in the glossary.

create or replace view lsm.studies as
select
    run.study,
    run.run_id,
    run.created_at,
    grids.srid,
    grids.cell_m,
    grids.width,
    grids.height,
    st_transform(st_segmentize(st_makeenvelope(
        grids.west, grids.north - grids.height * grids.cell_m,
        grids.west + grids.width * grids.cell_m, grids.north, grids.srid
    ), 100 * grids.cell_m), 4326)::geometry (polygon, 4326) as geom
from lsm_core.study_runs as run
inner join lsm_core.grids on grids.key = (run.keys ->> 'dem')::uuid
where run.is_published;

comment on view lsm.studies is 'Each study that has a published run, with its grid and extent.';

create or replace view lsm.landslides as
select
    study,
    inventory,
    source_id,
    st_transform(geom, 4326)::geometry (geometry, 4326) as geom,
    earliest,
    latest,
    excluded_reason,
    record_no,
    st_transform(point, 4326)::geometry (point, 4326) as point,
    date_text,
    was_repaired,
    attributes,
    type,
    activity,
    trigger,
    event,
    source,
    accuracy_m,
    reliability,
    id,
    revision,
    duplicate_of_inventory,
    duplicate_of
from lsm_core.run_landslides
where is_published;

comment on view lsm.landslides is 'Every record of every inventory, whether or not it can be used.';

create or replace view lsm.run_inventories as
select
    run.study,
    run.run_id,
    run.is_published,
    inventory.name as inventory,
    products.settings ->> 'shared' as shared,
    run.settings -> 'inputs' -> ('inventories.' || inventory.name) ->> 'file' as file,
    products.settings ->> 'sha256' as sha256,
    products.created_at as read_at
from lsm_core.study_runs as run
cross join lateral jsonb_object_keys(run.settings -> 'inventories') as inventory (name)
inner join lsm_core.products
    on products.key = coalesce(
        run.keys ->> ('snapshot:' || inventory.name), run.keys ->> ('records:' || inventory.name)
    )::uuid;

comment on view lsm.run_inventories is
'The file, or the state of a shared inventory, that each run was made from.';

create or replace view lsm.inventory_quality as
select
    landslides.study,
    landslides.inventory,
    counted.dimension,
    counted.category,
    count(*) as records,
    count(*) - count(landslides.excluded_reason) as usable
from lsm_core.run_landslides as landslides
cross join
    lateral (
        values
        ('source', coalesce(landslides.source, landslides.inventory)),
        ('year', lsm_core.years(landslides.earliest, landslides.latest)),
        ('size', lsm_core.size_class(st_dimension(landslides.geom), st_area(landslides.geom))),
        ('reason', coalesce(landslides.excluded_reason, 'usable'))
    ) as counted (dimension, category)
where landslides.is_published
group by landslides.study, landslides.inventory, counted.dimension, counted.category;

comment on view lsm.inventory_quality is
'A study''s records, counted by source, year, size and reason for exclusion.';

create or replace view lsm.layers as
select
    study,
    layer,
    kind,
    unit
from lsm_core.run_layers
where is_published;

comment on view lsm.layers is 'The layers and terrain factors that lsm.value_at can read.';

create or replace view lsm.classes as
select distinct
    layers.study,
    layers.layer,
    classes.value,
    classes.label
from lsm_core.run_layers as layers
inner join lsm_core.classes on layers.classes_key = classes.key
where layers.is_published;

comment on view lsm.classes is 'The classes of each layer that has any, with their values.';

create or replace view lsm.masks as
select
    masks.study,
    masks.mask,
    masks.tile_id,
    st_transform(lsm_core.outline(grids, masks.tile_id, masks.cells), 4326)::geometry (multipolygon, 4326)
        as geom,
    bit_count(masks.cells) * grids.cell_m ^ 2 / 1e6 as area_km2
from lsm_core.run_masks as masks
inner join lsm_core.grids on masks.dem_key = grids.key
where masks.is_published and bit_count(masks.cells) > 0;

comment on view lsm.masks is
'Each named mask, and each model''s searched, landslide_free and lacks_evidence, one row a tile.';

create or replace view lsm.routes as
select
    run.study,
    mask.name as mask,
    st_transform(st_multi(st_collect(shapes.geom)), 4326)::geometry (multilinestring, 4326) as geom
from lsm_core.study_runs as run
cross join lateral jsonb_object_keys(run.settings -> 'masks') as mask (name)
inner join lsm_core.shapes on shapes.key = (run.keys ->> ('route:' || mask.name))::uuid
where run.is_published
group by run.study, mask.name;

comment on view lsm.routes is 'The round past all landslides that a mask has found on its roads.';

create or replace view lsm.landslide_cells as
select
    run.study,
    inventory.name as inventory,
    cells.record_no,
    st_transform(st_point(
        lsm_core.cell_x(cells.tile_id, cells.cell, grids.west, grids.cell_m),
        lsm_core.cell_y(cells.tile_id, cells.cell, grids.north, grids.cell_m),
        grids.srid
    ), 4326)::geometry (point, 4326) as geom,
    cells.is_covered,
    cells.elevation,
    cells.areal_fraction,
    cells.centrality,
    cells.area_m2,
    cells.compactness_deg
from lsm_core.study_runs as run
cross join lateral jsonb_object_keys(run.settings -> 'inventories') as inventory (name)
cross join
    lateral (
        select
            (run.keys ->> 'dem')::uuid as dem_key,
            (run.keys ->> ('landslide_cells:' || inventory.name))::uuid as cells_key
        from (values (true)) as once
        offset 0
    ) as own
inner join lsm_core.grids on own.dem_key = grids.key
inner join lsm_core.landslide_cells as cells on own.cells_key = cells.key
where run.is_published;

comment on view lsm.landslide_cells is
'Each cell that a landslide touches, for the inventories whose cells a sample design selects from.';

create or replace view lsm.samples as
select
    models.study,
    models.model,
    samples.sample_id,
    samples.is_landslide,
    st_transform(samples.geom, 4326)::geometry (point, 4326) as geom,
    samples.inventory,
    samples.record_no,
    nullif(samples.part, '') as part,
    samples.stratum
from lsm_core.run_models as models
inner join lsm_core.samples on models.samples_key = samples.key
where models.is_published;

comment on view lsm.samples is 'The landslides and absences that each model was fitted on.';

create or replace view lsm.common_samples as
select
    models.study,
    models.model,
    samples.sample_id,
    samples.is_landslide,
    st_transform(samples.geom, 4326)::geometry (point, 4326) as geom,
    samples.inventory,
    samples.record_no
from lsm_core.run_models as models
inner join lsm_core.samples on models.common_samples_key = samples.key
where models.is_published;

comment on view lsm.common_samples is
'The common test: one cell anywhere on each landslide, and as many absences drawn the default way.';

create or replace view lsm.features as
select
    models.study,
    models.model,
    cell.sample_id,
    features.predictor,
    cell.value,
    legend.labels[array_position(legend.class_values, cell.value)] as label
from lsm_core.run_models as models
inner join lsm_core.features on models.features_key = features.key
cross join
    lateral (
        select
            array_agg(named.value) as class_values,
            array_agg(named.label) as labels
        from lsm_core.class_labels as named
        where named.key = (models.keys ->> ('classes:' || features.predictor))::uuid
    ) as legend
cross join lateral unnest(features.sample_ids, features.cell_values) as cell (sample_id, value)
where
    models.is_published
    and ((models.settings -> 'predictors') || (models.settings -> 'random')) ? features.predictor;

comment on view lsm.features is 'The value of each predictor at each sample.';

create or replace view lsm.left_out as
select
    models.study,
    models.model,
    presences.inventory,
    presences.record_no,
    (
        select records.source_id
        from lsm_core.records
        where
            records.key = (models.keys ->> ('records:' || presences.inventory))::uuid
            and records.record_no = presences.record_no
    ) as source_id,
    presences.excluded_reason
from lsm_core.run_models as models
inner join lsm_core.presences on models.presences_key = presences.key
where models.is_published and presences.excluded_reason is not null;

comment on view lsm.left_out is 'The records of its inventories that each model could not use.';
