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
    select (
        select string_agg(distinct label, ', ')
        from lsm_core.classes
        where classes.key = step.classes_key and classes.value = found
    )
    from
        lsm_core.step_key(study, null, 'layer', layer) as step,
        lsm_core.value_at(step.dem_key, step.key, geom) as found
$$;

comment on function lsm.class_at(text, text, geometry) is
'The label of a layer''s class at a place, or null.';

create or replace function lsm.susceptibility_at(study text, model text, geom geometry)
returns double precision
language sql stable strict
as $$
    select lsm_core.value_at(dem_key, key, geom) from lsm_core.step_key(study, null, 'map', model)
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
