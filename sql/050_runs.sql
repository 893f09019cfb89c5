-- What a run consists of. The lsm views read products through these.
--
-- A run's `keys` are stored packed, and each look-up unpacks them. So a view of many rows looks its keys up
-- once, in a subquery that the planner cannot merge.

-- `keys` maps each step's name to its key. A transaction that writes an earlier run's report sets
-- lsmdb.shown_run, and the lsm views then show it that run in place of the published ones.
create or replace view lsm_core.study_runs as
select
    products.study,
    runs.run_id,
    runs.key,
    products.created_at,
    products.settings,
    products.parents as keys,
    -- Of the product alone, so that other runs drop out before any join to their data.
    case
        when coalesce(current_setting('lsmdb.shown_run', true), '') = ''
            then products.key in (select studies.published_key from lsm_core.studies) is true
        else products.key in (
            select shown.key from lsm_core.runs as shown
            where shown.run_id = nullif(current_setting('lsmdb.shown_run', true), '')::int
        )
    end as is_published
from lsm_core.runs
inner join lsm_core.products on runs.key = products.key and products.stage = 'runs';

create or replace view lsm_core.run_models as
select
    run.study,
    run.run_id,
    run.is_published,
    model.key as model,
    model.value as settings,
    run.keys,
    own.*
from lsm_core.study_runs as run
cross join lateral jsonb_each(run.settings -> 'models') as model
cross join
    lateral (
        select
            (run.keys ->> 'dem')::uuid as dem_key,
            (run.keys ->> ('sample_masks:' || model.key))::uuid as sample_masks_key,
            (run.keys ->> ('presences:' || model.key))::uuid as presences_key,
            (run.keys ->> ('common_samples:' || model.key))::uuid as common_samples_key,
            (run.keys ->> ('samples:' || model.key))::uuid as samples_key,
            (run.keys ->> ('features:' || model.key))::uuid as features_key,
            (run.keys ->> ('fit:' || model.key))::uuid as fit_key,
            (run.keys ->> ('map:' || model.key))::uuid as map_key,
            (run.keys ->> ('performance:' || model.key))::uuid as performance_key,
            (run.keys ->> ('score_classes:' || model.key))::uuid as score_classes_key
        from (values (true)) as once
        offset 0
    ) as own;

create or replace view lsm_core.run_layers as
select
    run.study,
    run.run_id,
    run.is_published,
    layer.key as layer,
    (run.keys ->> ('classes:' || layer.key))::uuid as classes_key,
    layer.value ->> 'kind' as kind,
    layer.value ->> 'unit' as unit
from lsm_core.study_runs as run
cross join lateral jsonb_each(run.settings -> 'available_layers') as layer;

-- The named masks, and each model's own as MODEL.searched and so on.
create or replace view lsm_core.run_masks as
select
    run.study,
    run.run_id,
    run.is_published,
    (run.keys ->> 'dem')::uuid as dem_key,
    mask.name as mask,
    regions.tile_id,
    regions.cells
from lsm_core.study_runs as run
cross join lateral jsonb_object_keys(run.settings -> 'masks') as mask (name)
inner join lsm_core.regions on regions.key = (run.keys ->> ('region:' || mask.name))::uuid
union all
select
    models.study,
    models.run_id,
    models.is_published,
    models.dem_key,
    models.model || '.lacks_evidence' as mask,
    regions.tile_id,
    regions.cells
from lsm_core.run_models as models
inner join lsm_core.regions on models.map_key = regions.key
union all
select
    models.study,
    models.run_id,
    models.is_published,
    models.dem_key,
    models.model || kinds.ending as mask,
    masks.tile_id,
    bit_or(case kinds.ending when '.searched' then masks.searched else masks.landslide_free end) as cells
from lsm_core.run_models as models
cross join (values ('.searched'), ('.landslide_free')) as kinds (ending)
inner join lsm_core.sample_masks as masks on models.sample_masks_key = masks.key
group by
    models.study, models.run_id, models.is_published, models.dem_key, models.model || kinds.ending,
    masks.tile_id;

-- Each record beside its cleaned form. OFFSET 0 keeps the later reads index look-ups.
create or replace view lsm_core.run_landslides as
select
    run.study,
    run.run_id,
    run.is_published,
    inventory.name as inventory,
    record.record_no,
    record.source_id,
    record.earliest,
    record.latest,
    record.date_text,
    record.attributes,
    landslide.geom,
    landslide.point,
    landslide.was_repaired,
    coalesce(
        landslide.excluded_reason, case when duplicate.winner_record_no > 0 then 'duplicate' end
    ) as excluded_reason,
    record.type,
    record.activity,
    record.trigger,
    record.event,
    record.source,
    record.accuracy_m,
    record.reliability,
    record.id,
    record.revision,
    duplicate.winner_inventory as duplicate_of_inventory,
    (
        select winner.source_id
        from lsm_core.records as winner
        where
            duplicate.winner_inventory is not null
            and winner.key = (run.keys ->> ('records:' || duplicate.winner_inventory))::uuid
            and winner.record_no = duplicate.winner_record_no
    ) as duplicate_of
from lsm_core.study_runs as run
cross join lateral jsonb_object_keys(run.settings -> 'inventories') as inventory (name)
cross join
    lateral (
        select
            (run.keys ->> ('records:' || inventory.name))::uuid as records_key,
            (run.keys ->> ('landslides:' || inventory.name))::uuid as landslides_key,
            (run.keys ->> 'duplicates')::uuid as duplicates_key
        from (values (true)) as once
        offset 0
    ) as own
inner join lsm_core.records as record on own.records_key = record.key
cross join
    lateral (
        select
            landslides.geom,
            landslides.point,
            landslides.was_repaired,
            landslides.excluded_reason
        from lsm_core.landslides
        where landslides.key = own.landslides_key and landslides.record_no = record.record_no
        offset 0
    ) as landslide
left join lateral (
    select
        duplicates.winner_inventory,
        duplicates.winner_record_no
    from lsm_core.duplicates
    where
        duplicates.key = own.duplicates_key
        and duplicates.inventory = inventory.name
        and duplicates.record_no = record.record_no
    offset 0
) as duplicate on true;

-- The key of a step in a study's published run, or in the run given. A wrong name is an error:
-- a typo that gave null would read as "no hazard known here".
create or replace function lsm_core.step_key(of_study text, of_run int, kind text, name text)
returns table (dem_key uuid, key uuid, classes_key uuid)
language plpgsql stable parallel safe rows 1
as $$
declare
    keys jsonb;
begin
    if of_run is null then
        -- The || unpacks the keys once, and not at each look-up.
        select p.parents || '{}' into keys
        from lsm_core.studies as s inner join lsm_core.products as p on p.key = s.published_key
        where s.study = of_study;
    else
        select r.keys || '{}' into keys
        from lsm_core.study_runs as r where r.study = of_study and r.run_id = of_run;
    end if;
    if keys is null then
        raise exception 'study % has no %', quote_literal(of_study),
            coalesce('run ' || of_run, 'published run')
            using errcode = 'undefined_object', hint = 'See lsm.runs.';
    end if;
    dem_key := keys ->> 'dem';
    key := keys ->> (kind || ':' || name);
    classes_key := keys ->> ('classes:' || name);
    if key is null then
        raise exception 'study % has no % %', quote_literal(of_study),
            replace(kind, 'score_classes', 'model'), quote_literal(name)
            using errcode = 'undefined_object', hint = 'See lsm.layers and lsm.runs.';
    end if;
    return next;
end
$$;

-- A place in any SRID as one point in EPSG:4326. Null if it is empty.
create or replace function lsm_core.lonlat(place geometry)
returns geometry
language plpgsql stable strict parallel safe
set search_path from current
as $$
declare
    point geometry := lsm_core.inner_point(ST_Force2D(place));
begin
    if ST_SRID(point) = 0 then
        raise exception 'the geometry has no SRID' using errcode = 'invalid_parameter_value',
            hint = 'Give one, as in ST_Point(longitude, latitude, 4326).';
    end if;
    point := ST_Transform(point, 4326);
    if abs(ST_Y(point)) > 90 then
        raise exception 'latitude % is impossible', ST_Y(point)
            using errcode = 'invalid_parameter_value',
            hint = 'Longitude comes first, and the SRID must be that of the coordinates.';
    end if;
    return point;
end
$$;

-- A place in any SRID as one point in this one. Null if it is empty, or too far for the projection.
create or replace function lsm_core.point_in(srid int, place geometry)
returns geometry
language plpgsql stable strict
set search_path from current
as $$
begin
    if GeometryType(place) <> 'POINT' or ST_IsEmpty(place) then
        place := lsm_core.inner_point(ST_Force2D(place));
    end if;
    if ST_SRID(place) = srid then
        return place;
    elsif ST_SRID(place) <> 4326 or abs(ST_Y(place)) > 90 then
        place := lsm_core.lonlat(place);
    end if;
    begin
        return ST_Transform(place, srid);
    exception when internal_error then
        return null;
    end;
end
$$;

-- The cell at a place, which may have any SRID. No row off the grid.
create or replace function lsm_core.cell_at(dem_key uuid, place geometry)
returns table (tile_id int, cell int)
language plpgsql stable strict rows 1
set search_path from current
as $$
declare
    grid lsm_core.grids;
    col int;
    line int;
begin
    select * into grid from lsm_core.grids where key = dem_key;
    place := lsm_core.point_in(grid.srid, place);
    col := lsm_core.cell_index(ST_X(place) - grid.west, grid.cell_m);
    line := lsm_core.cell_index(grid.north - ST_Y(place), grid.cell_m);
    if col between 0 and grid.width - 1 and line between 0 and grid.height - 1 then
        tile_id := lsm_core.tile_id(col, line);
        cell := lsm_core.cell_no(col, line);
        return next;
    end if;
end
$$;

-- Null off the grid and on nodata.
create or replace function lsm_core.value_at(dem_key uuid, layer_key uuid, place geometry)
returns float8
language plpgsql stable strict
set search_path from current
as $$
declare
    spot record;
begin
    select * into spot from lsm_core.cell_at(dem_key, place);
    return (
        select ST_Value(rast, 1, (spot.cell & 255) + 1, (spot.cell >> 8) + 1)
        from lsm_core.tiles
        where key = layer_key and tile_id = spot.tile_id
    );
end
$$;

-- The one label of each value of a layer with classes.
create or replace view lsm_core.class_labels as
select
    key,
    value,
    string_agg(distinct label, ', ') as label
from lsm_core.classes
group by key, value;
