-- The landslide cells that pass all of a design's selections. A quantile of size or compactness is
-- taken over landslides, and any other over cells.
with cells as (
    select
        inventories.name as inventory,
        cells.*
    from {{ ref('landslide_cells') }} as cells
    inner join ({{ parents('cells') }}) as inventories on cells.key = inventories.key
    where cells.key = any({{ parent_keys('cells') }})
),

candidates as (
    select
        cells.*,
        row_number() over (partition by cells.inventory, cells.record_no) = 1 as is_first
    from cells
    inner join {{ ref('int_design_landslides') }} as landslides
        on {{ same('cells', 'landslides') }}
    where
        landslides.excluded_reason is null
        and (cells.is_covered or {{ text_setting('cells') }} != 'covered')
),

measures as materialized (
    select
        candidates.inventory,
        candidates.record_no,
        candidates.tile_id,
        candidates.cell,
        rule.rank,
        (rule.item ->> 'min')::float8 as low,
        (rule.item ->> 'max')::float8 as high,
        (rule.item ->> 'min_quantile')::float8 as low_quantile,
        (rule.item ->> 'max_quantile')::float8 as high_quantile,
        candidates.is_first or rule.item ->> 'metric' not in ('area_m2', 'compactness_deg') as counts,
        case rule.item ->> 'metric'
            when 'elevation' then candidates.elevation
            when 'areal_fraction' then candidates.areal_fraction
            when 'centrality' then candidates.centrality
            when 'area_m2' then candidates.area_m2
            when 'compactness_deg' then candidates.compactness_deg
        end as value
    from candidates
    cross join jsonb_array_elements({{ setting('select') }}) with ordinality as rule (item, rank)
),

bounds as (
    select
        rank,
        greatest(low, percentile_cont(low_quantile) within group (order by value)) as low,
        least(high, percentile_cont(high_quantile) within group (order by value)) as high
    from measures
    where counts
    group by rank, low, high, low_quantile, high_quantile
)

select
    inventory,
    record_no,
    tile_id,
    cell
from candidates
except
select
    measures.inventory,
    measures.record_no,
    measures.tile_id,
    measures.cell
from measures
inner join bounds on measures.rank = bounds.rank
where measures.value < bounds.low or measures.value > bounds.high
