-- Drawing absences.

-- The n-th of a tile's 65,536 cells in an order that depends on `seed` alone: four Feistel rounds.
create or replace function lsm_core.shuffled_cell(n int, seed bigint)
returns int
language plpgsql immutable strict parallel safe
as $$
declare
    high int := n >> 8;
    low int := n & 255;
begin
    high := high # (hashint4extended(low, seed) & 255);
    low := low # (hashint4extended(high + 256, seed) & 255);
    high := high # (hashint4extended(low + 512, seed) & 255);
    low := low # (hashint4extended(high + 768, seed) & 255);
    return (high << 8) | low;
end
$$;

-- Draws cells until each demand is met or no cell is left, and gives them in the order drawn.
--
-- All tiles go through their cells in step, each in an order of its own that depends only on the
-- seed, the tile and the part. A draw counts if its cell is free, its stratum still wants absences,
-- and no earlier absence is nearer than `spacing` cells. So every free cell of a stratum has the same
-- chance, and a change to the mask or the counts keeps the absences that it does not touch.
--
-- `parts`, `tiles` and `free` describe the masks, one entry a tile. The `demand_` arrays have one entry
-- for each part and stratum. A stratum is a value of the layer `strata`, or null without one.
create or replace function lsm_core.draw_absences(
    seed bigint, spacing float8, strata uuid,
    parts text[], tiles int[], free bit varying[],
    demand_parts text[], demand_strata real[], demand_counts int[]
)
returns table (demand int, tile_id int, cell int)
language plpgsql stable parallel safe
set search_path from current
as $$
declare
    wanted bigint := (select sum(n) from unnest(demand_counts) as n);
    room bigint := (select sum(bit_count(bits)) from unnest(free) as bits);
    first_draw int := 0;
    draws int := ceil(65536 * least((1.1 * wanted + 100) / greatest(room, 1), 1));
    -- Squares too small for two absences, each holding its absence's position or -1.
    side int := greatest(ceil(spacing / sqrt(2)), 1);
    reach int := ceil(spacing) - 1;
    across int := (select max(t & 65535) + 1 from unnest(tiles) as t) * 256 / side + 1;
    down int := (select max(t >> 16) + 1 from unnest(tiles) as t) * 256 / side + 1;
    squares bigint[];
    other bigint;
    col int;
    line int;
begin
    if spacing > 0 and room > 0 then
        squares := array_fill(-1, array[across * down], array[0]);
    end if;
    while wanted > 0 and room > 0 and first_draw < 65536 loop
        <<drawing>>
        for demand, tile_id, cell in
            with shuffled as materialized (
                select n, lsm_core.shuffled_cell(n, seed) as cell
                from generate_series(first_draw, least(first_draw + draws, 65536) - 1) as n
            ),
            masks as materialized (
                select part, tile, bits, hashint4extended(tile, hashtextextended(part, seed)) as salt
                from unnest(parts, tiles, free) as mask (part, tile, bits)
            )
            select open.no, masks.tile, hit.cell
            from masks
            cross join lateral (
                select array_agg(n), array_agg(shuffled.cell # (salt & 65535)::int)
                from shuffled
                where get_bit(bits, shuffled.cell # (salt & 65535)::int) = 1
            ) as hits (ns, cells)
            cross join lateral unnest(hits.ns, hits.cells, lsm_core.cell_values(strata, tile, hits.cells))
                as hit (n, cell, stratum)
            inner join unnest(demand_parts, demand_strata, demand_counts)
                with ordinality as open (part, stratum, count, no)
                on open.part = masks.part and open.count > 0
                    and coalesce(open.stratum, 'NaN') = coalesce(hit.stratum, 'NaN')
            order by hit.n, hashint4extended(hit.n, salt)
        loop
            continue when demand_counts[demand] = 0;
            if spacing > 0 then
                col := ((tile_id & 65535) << 8) + (cell & 255);
                line := ((tile_id >> 16) << 8) + (cell >> 8);
                continue when squares[line / side * across + col / side] >= 0;
                for y in greatest(line - reach, 0) / side..least((line + reach) / side, down - 1) loop
                    for square in y * across + greatest(col - reach, 0) / side
                        ..y * across + least((col + reach) / side, across - 1)
                    loop
                        other := squares[square];
                        continue drawing when other >= 0
                            and ((other >> 32) - line) * ((other >> 32) - line)
                            + ((other & 4294967295) - col) * ((other & 4294967295) - col)
                            < spacing * spacing;
                    end loop;
                end loop;
                squares[line / side * across + col / side] := (line::bigint << 32) | col;
            end if;
            return next;
            demand_counts[demand] := demand_counts[demand] - 1;
            wanted := wanted - 1;
            exit when wanted = 0;
        end loop;
        first_draw := first_draw + draws;
        draws := greatest(draws, first_draw / 2);
    end loop;
end
$$;
