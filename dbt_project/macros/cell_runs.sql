{#
  The cells of the shapes in a relation with columns id, geom and touched, as runs along grid
  rows: id, tile_id, first_cell, last_cell.

  A polygon holds the cells whose centres it holds, by the even-odd rule, as in GDAL. Where `touched`,
  every cell that a point, line or outline passes through counts too, and runs may overlap.

  The cost follows the vertices and the rows crossed. ST_Clip and ST_AsRaster cost a whole tile for
  each shape, and a whole shape for each tile.
#}
{% macro cell_runs(shapes) -%}
    with parts as materialized (
        select
            shapes.id,
            shapes.touched,
            row_number() over () as part_no,
            st_dimension(part.geom) as dimension,
            -- In cells from the north-west corner.
            st_transscale(part.geom, -grid.west, -grid.north, 1 / grid.cell_m, -1 / grid.cell_m) as geom,
            grid.width,
            grid.height
        from {{ shapes }} as shapes
        cross join {{ ref('stg_grid') }} as grid
        cross join lateral (select (st_dump(shapes.geom)).geom) as part
        where not st_isempty(part.geom) and (shapes.touched or st_dimension(part.geom) = 2)
    ),

    segments as (
        select
            id, touched, part_no, dimension, width, height,
            (st_dumpsegments(case when dimension = 0 then st_makeline(geom, geom) else geom end)).geom
        from parts
    ),

    -- Each edge from its northern end, so that neighbours compute a shared edge alike.
    edges as materialized (
        select
            id, touched, part_no, dimension, width, height,
            least(y0, y1) as top,
            greatest(y0, y1) as bottom,
            case when y0 <= y1 then x0 else x1 end as x_top,
            case when y0 <= y1 then x1 else x0 end as x_bottom
        from (
            select
                id, touched, part_no, dimension, width, height,
                st_x(st_startpoint(geom)) as x0, st_y(st_startpoint(geom)) as y0,
                st_x(st_endpoint(geom)) as x1, st_y(st_endpoint(geom)) as y1
            from segments
            offset 0
        ) as ends
    ),

    -- Where an outline crosses the line through a row's centres: the first cell east of there.
    crossings as (
        select
            id, part_no, line,
            least(greatest(
                ceil(x_top + (x_bottom - x_top) * (line + 0.5::float8 - top) / (bottom - top) - 0.5), 0
            ), width)::int as col
        from (
            select *, generate_series(
                least(greatest(ceil(top - 0.5), 0), height)::int,
                least(greatest(ceil(bottom - 0.5), 0), height)::int - 1
            ) as line
            from edges
            where dimension = 2
        ) as crossed
    ),

    runs as (
        select id, line, col as first_col, next_col - 1 as last_col
        from (
            select id, line, col, lead(col) over along as next_col, row_number() over along as n
            from crossings
            window along as (partition by part_no, line order by col)
        ) as paired
        where n % 2 = 1
        union all
        -- The stretch of each edge within each row. An outline along a cell's side touches nothing.
        select
            id, line,
            greatest(lsm_core.cell_index(least(x_in, x_out), 1), 0),
            least(lsm_core.cell_index(greatest(x_in, x_out) - margin, 1), width - 1)
        from (
            select
                *,
                x_top + coalesce(lean * (greatest(top, line) - top), 0) as x_in,
                x_bottom - coalesce(lean * (bottom - least(bottom, line + 1)), 0) as x_out
            from (
                select
                    *,
                    (x_bottom - x_top) / nullif(bottom - top, 0) as lean,
                    generate_series(
                        greatest(lsm_core.cell_index(top, 1), 0),
                        least(lsm_core.cell_index(bottom - margin, 1), height - 1)
                    ) as line
                from edges, lateral (select 2e-6::float8 * (dimension / 2)) as outline (margin)
                where touched
            ) as crossed
        ) as stretches
    )

    select
        id,
        lsm_core.tile_id(tile_col << 8, line) as tile_id,
        lsm_core.cell_no(greatest(first_col, tile_col << 8), line) as first_cell,
        lsm_core.cell_no(least(last_col, (tile_col << 8) + 255), line) as last_cell
    from (
        select *, generate_series(first_col >> 8, last_col >> 8) as tile_col
        from runs
        where first_col <= last_col
    ) as by_tile
{%- endmacro %}

{# The same as masks: id, tile_id, cells. #}
{% macro cell_masks(shapes) -%}
    select
        runs.id,
        runs.tile_id,
        lsm_core.mask_of(range_agg(int4range(runs.first_cell, runs.last_cell + 1))) as cells
    from ({{ cell_runs(shapes) }}) as runs
    group by runs.id, runs.tile_id
{%- endmacro %}
