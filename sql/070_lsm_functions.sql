-- The functions of schema lsm. All are STABLE, so that one query sees one run.

create or replace function lsm.value_at(study text, layer text, geom geometry)
returns double precision
language sql stable strict
as $$
    select lsm_core.value_at(dem_key, key, geom) from lsm_core.step_key(study, null, 'layer', layer)
$$;

comment on function lsm.value_at(text, text, geometry) is
'The value of a layer or factor at a place, or null. For a class, its value in lsm.classes.';

create or replace function lsm.class_at(study text, layer text, geom geometry)
returns text
language sql stable strict
as $$
    select (select label from lsm_core.class_labels as named where named.key = step.classes_key and value = found)
    from
        lsm_core.step_key(study, null, 'layer', layer) as step,
        lsm_core.value_at(step.dem_key, step.key, geom) as found
$$;

comment on function lsm.class_at(text, text, geometry) is
'The label of a layer''s class at a place, or null.';

-- A model's own map is read from one row of cells, and any other from its tile.
create or replace function lsm.susceptibility_at(study text, model text, geom geometry)
returns double precision
language plpgsql stable strict
set search_path from current
as $$
declare
    map record;
    col int;
    at_line int;
begin
    select layer_no, srid, west, north, cell_m into map
    from lsm_core.map_layers as layers inner join lsm_core.grids on grids.key = dem_key
    where layers.study = $1 and step = 'map:' || model and not is_classed and has_rows;
    if not found then
        return (select lsm_core.value_at(dem_key, key, geom) from lsm_core.step_key(study, null, 'map', model));
    end if;
    geom := lsm_core.point_in(map.srid, geom);
    col := lsm_core.cell_index(ST_X(geom) - map.west, map.cell_m);
    at_line := lsm_core.cell_index(map.north - ST_Y(geom), map.cell_m);
    return (
        select cell_values[(col & 255) + 1] from lsm_core.map_rows
        where layer_no = map.layer_no and tile_id = lsm_core.tile_id(col, at_line) and line = at_line & 255
    );
end
$$;

comment on function lsm.susceptibility_at(text, text, geometry) is
'A model''s score at a place, from 0 to 1, or null. It ranks places and is no probability.';

create or replace function lsm.susceptibility_in_run(
    study text, model text, geom geometry, run_id int
)
returns double precision
language sql stable strict
as $$
    select lsm_core.value_at(dem_key, key, geom) from lsm_core.step_key(study, run_id, 'map', model)
$$;

comment on function lsm.susceptibility_in_run(text, text, geometry, int) is
'As lsm.susceptibility_at, in any run of lsm.runs.';

create or replace function lsm.lacks_evidence_at(study text, model text, geom geometry)
returns boolean
language sql stable strict
as $$
    select coalesce((
        select get_bit(cells, spot.cell) = 1
        from lsm_core.regions where regions.key = step.key and regions.tile_id = spot.tile_id
    ), false)
    from lsm_core.step_key(study, null, 'map', model) as step, lsm_core.cell_at(step.dem_key, geom) as spot
$$;

comment on function lsm.lacks_evidence_at(text, text, geometry) is
'Whether a place is in a class that the model had too few samples of. Its score is then at least 0.4.';
