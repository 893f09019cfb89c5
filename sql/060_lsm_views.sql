-- The views of schema lsm. Users build on them: columns are only ever appended.
-- A column's name means the same everywhere, and is described once, in 080_lsm_comments.sql.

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

create or replace view lsm.runs as
select
    run.study,
    models.model,
    run.run_id,
    'complete' as status,
    run.is_published,
    run.created_at,
    models.settings ->> 'learner' as learner,
    (run.settings ->> 'seed')::int as seed,
    run.settings,
    fits.versions,
    run.keys,
    null::text as error
from lsm_core.study_runs as run
inner join lsm_core.run_models as models on run.run_id = models.run_id
inner join lsm_core.fits on models.fit_key = fits.key
union all
select
    wanted.study,
    model.key as model,
    null as run_id,
    case when failure.error is null then 'pending' else 'failed' end as status,
    false as is_published,
    null as created_at,
    model.value ->> 'learner' as learner,
    (wanted.settings ->> 'seed')::int as seed,
    wanted.settings,
    null as versions,
    wanted.parents as keys,
    failure.error
from lsm_core.plan as wanted
cross join lateral jsonb_each(wanted.settings -> 'models') as model
cross join
    lateral (
        select min(steps.error) as error from lsm_core.plan as steps
        where steps.study = wanted.study
    ) as failure
where wanted.stage = 'runs' and wanted.state <> 'done';

comment on view lsm.runs is 'Each model of each run, earlier and unfinished ones too.';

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

create or replace view lsm.searched_areas as
select
    models.study,
    models.model,
    st_transform(st_multi(areas.geom), 4326)::geometry (multipolygon, 4326) as geom
from lsm_core.run_models as models
inner join lsm_core.searched_areas as areas on models.area_key = areas.key
where models.is_published;

comment on view lsm.searched_areas is
'Where a model draws its samples: the boundary, or else the buffered hull of its landslides.';

create or replace view lsm.samples as
select
    models.study,
    models.model,
    samples.sample_id,
    samples.is_landslide,
    st_transform(samples.geom, 4326)::geometry (point, 4326) as geom,
    samples.inventory,
    samples.record_no
from lsm_core.run_models as models
inner join lsm_core.samples on models.samples_key = samples.key
where models.is_published;

comment on view lsm.samples is 'The landslides and absences that each model was fitted on.';

create or replace view lsm.features as
select
    models.study,
    models.model,
    cell.sample_id,
    features.predictor,
    cell.value,
    (
        select string_agg(distinct classes.label, ', ')
        from lsm_core.classes
        where
            classes.key = (models.keys ->> ('classes:' || features.predictor))::uuid
            and classes.value = cell.value
    ) as label
from lsm_core.run_models as models
inner join lsm_core.features on models.features_key = features.key
cross join lateral unnest(features.sample_ids, features.cell_values) as cell (sample_id, value)
where models.is_published and models.settings -> 'predictors' ? features.predictor;

comment on view lsm.features is 'The value of each predictor at each sample.';

create or replace view lsm.folds as
select
    models.study,
    models.model,
    folds.scheme,
    folds.repeat,
    folds.fold,
    held_out.sample_id,
    held_out.score,
    held_out.slope_only_score
from lsm_core.run_models as models
inner join lsm_core.folds on models.fit_key = folds.key
cross join
    lateral unnest(folds.sample_ids, folds.scores, folds.slope_only_scores)
        as held_out (sample_id, score, slope_only_score)
where models.is_published;

comment on view lsm.folds is
'The fold that held out each sample in each repeat, and its score from the other folds.';

create or replace view lsm.fold_metrics as
select
    models.study,
    models.model,
    metrics.scheme,
    metrics.metric,
    metrics.repeat,
    metrics.fold,
    metrics.value
from lsm_core.run_models as models
inner join lsm_core.fold_metrics as metrics on models.fit_key = metrics.key
where models.is_published;

comment on view lsm.fold_metrics is
'Each metric on each held-out fold. Null where the fold lacks landslides or absences.';

create or replace view lsm.performance_history as
select
    models.study,
    models.model,
    performance.scheme,
    performance.metric,
    performance.mean,
    performance.median,
    performance.iqr,
    performance.folds,
    performance.folds_skipped,
    models.run_id,
    models.is_published
from lsm_core.run_models as models
inner join lsm_core.performance on models.performance_key = performance.key;

comment on view lsm.performance_history is 'As lsm.performance, for every run.';

create or replace view lsm.performance as
select
    study,
    model,
    scheme,
    metric,
    mean,
    median,
    iqr,
    folds,
    folds_skipped
from lsm.performance_history
where is_published;

comment on view lsm.performance is
'Each metric over all held-out folds. The figure to quote is the spatial auroc.';

create or replace view lsm.effects as
select
    models.study,
    models.model,
    effects.predictor,
    effects.value,
    effects.label,
    effects.effect,
    effects.lower,
    effects.upper,
    effects.samples,
    effects.landslides,
    effects.lacks_evidence
from lsm_core.run_models as models
inner join lsm_core.effects on models.fit_key = effects.key
where models.is_published;

comment on view lsm.effects is 'Points along each effect curve, and the effect of each class.';

create or replace view lsm.score_classes as
select
    models.study,
    models.model,
    classes.class_rank,
    classes.label,
    classes.score_from,
    classes.score_to,
    classes.map_area_km2,
    classes.searched_area_km2,
    classes.landslides,
    classes.held_out_landslides,
    classes.landslides / nullif(classes.searched_area_km2, 0) as landslides_per_km2,
    classes.held_out_landslides / nullif(classes.searched_area_km2, 0) as held_out_per_km2
from lsm_core.run_models as models
inner join lsm_core.score_classes as classes on models.score_classes_key = classes.key
where models.is_published;

comment on view lsm.score_classes is 'Area and landslide density in the five classes of each map.';

create or replace view lsm.left_out as
select
    models.study,
    models.model,
    unused.inventory,
    unused.record_no,
    landslides.source_id,
    case
        when landslides.own_reason is not null then landslides.own_reason
        when
            exists (
                select 1
                from lsm_core.duplicates
                where
                    duplicates.key = (models.keys ->> ('duplicates:' || models.model))::uuid
                    and duplicates.inventory = unused.inventory
                    and duplicates.record_no = unused.record_no
                offset 0
            )
            then 'duplicate'
        else 'a predictor has no value there'
    end as excluded_reason
from lsm_core.run_models as models
cross join
    lateral (
        select
            inventory.name as inventory,
            records.record_no
        from jsonb_array_elements_text(models.settings -> 'inventories') as inventory (name)
        inner join lsm_core.records
            on records.key = (models.keys ->> ('records:' || inventory.name))::uuid
        except
        select
            samples.inventory,
            samples.record_no
        from lsm_core.samples
        where samples.key = models.samples_key
    ) as unused
cross join
    lateral (
        select
            run_landslides.source_id,
            run_landslides.own_reason
        from lsm_core.run_landslides
        where
            run_landslides.run_id = models.run_id
            and run_landslides.inventory = unused.inventory
            and run_landslides.record_no = unused.record_no
        offset 0
    ) as landslides
where models.is_published;

comment on view lsm.left_out is 'The records of its inventories that each model could not use.';
