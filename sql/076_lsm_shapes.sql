-- Scores on any shape.

-- A shape in any SRID as a sound one in this. Null if it is too far for the projection.
create or replace function lsm_core.shape_in(srid int, shape geometry)
returns geometry
language plpgsql stable strict
set search_path from current
as $$
begin
    shape := lsm_core.sound_shape(shape);
    if ST_SRID(shape) = srid then
        return shape;
    end if;
    perform lsm_core.lonlat(shape);  -- for its checks
    shape := ST_Transform(shape, 4326);
    if greatest(ST_XMax(shape) - ST_XMin(shape), ST_YMax(shape) - ST_YMin(shape)) > 40 then
        raise exception 'the shape spans over 40 degrees' using errcode = 'invalid_parameter_value',
            hint = 'Cut it to the study''s extent, which lsm.studies gives.';
    end if;
    begin
        -- A long edge bends in another projection.
        return lsm_core.sound_shape(ST_Transform(ST_Segmentize(shape, 0.01), srid));
    exception when internal_error then
        return null;
    end;
end
$$;

create or replace function lsm.susceptibility_in(study text, model text, geom geometry)
returns table (
    size_unit text, size float8, size_by_class float8[], mean_score float8, max_score float8,
    max_class_rank int, high_share float8, unscored_share float8, reach_share float8,
    unknown_reach_share float8, concern text
)
language plpgsql stable rows 1
set search_path from current
set jit = off
set plan_cache_mode = force_generic_plan
as $$
declare
    classes record;
    grid lsm_core.grids;
    breaks float8[];
    shape geometry;
    map_layer int;
    reach_layer int;
begin
    select * into classes from lsm_core.step_key(study, null, 'score_classes', model);
    select * into grid from lsm_core.grids where key = classes.dem_key;
    select min(layer_no) filter (where layers.step = 'map:' || model), min(layer_no) filter (where layers.step = 'reach:' || model)
    into map_layer, reach_layer
    from lsm_core.map_layers as layers where layers.study = $1 and has_rows;
    breaks := lsm_core.breaks_of(classes.key);
    shape := lsm_core.shape_in(grid.srid, geom);
    return query
    with lines as materialized (
        select
            cols, lengths, amounts,
            coalesce((
                select cell_values from lsm_core.map_rows where (layer_no, tile_id, line) = (map_layer, tile, at_line)
            ), array_fill(null::real, '{256}')) as scores,
            (
                select cell_values from lsm_core.map_rows where (layer_no, tile_id, line) = (reach_layer, tile, at_line)
            ) as reaches
        from (
            select tile_id, first_cell >> 8, array_agg(first_cell & 255), array_agg(cells), array_agg(amount)
            from lsm_core.cover(grid, shape)
            group by 1, 2
        ) as covered (tile, at_line, cols, lengths, amounts)
    ),
    tallies as materialized (
        select width_bucket(score::float8, breaks) as rank, reach::int + 1 as reach_rank,
            sum(amount) as amount, sum(amount * score) as score_sum, max(score)::float8 as highest
        from (
            select amount, unnest(scores[col + 1:col + length]) as score, unnest(reaches[col + 1:col + length]) as reach
            from (
                select scores, reaches, unnest(cols), unnest(lengths), unnest(amounts) from lines
            ) as runs (scores, reaches, col, length, amount)
            offset 0
        ) as each_cell
        group by 1, 2
    )
    select lsm_core.unit_of(ST_Dimension(coalesce(shape, geom))), exposure.*
    from (
        select
            lsm_core.by_class(array_agg(rank), array_agg(amount), cardinality(breaks)), sum(score_sum), max(highest),
            lsm_core.by_class(array_agg(reach_rank), array_agg(amount), 2)
        from tallies
    ) as tally (by_class, score_sum, highest, by_reach)
    cross join lsm_core.exposure(by_class, score_sum, highest, by_reach, breaks);
end
$$;

comment on function lsm.susceptibility_in is
'One row for any shape, with the figures of lsm.asset_exposure. Reach needs a study with zones or assets.';
