-- A model's landslides, each with the part whose mask it belongs to, less those that the design
-- removes to simulate a biased inventory. The hash of its place decides, so no row order can.
with parts as (
    select
        parts.name,
        lsm_core.label_key(parts.name) as label
    from jsonb_array_elements_text({{ setting('parts') }}) as parts (name)
),

-- The shift unpacks each stored mask once, not once a landslide.
biased_ground as materialized (
    select
        regions.tile_id,
        regions.cells << 0 as cells
    from {{ ref('regions') }} as regions
    where regions.key = {{ parent('remove_in') }}
),

dated as materialized (
    select
        landslides.inventory,
        landslides.record_no,
        landslides.point,
        landslides.any_point,
        landslides.tile_id,
        landslides.cell,
        coalesce(landslides.excluded_reason, moments.excluded_reason) as excluded_reason
    from {{ ref('int_model_landslides') }} as landslides
    left join {{ ref('moments') }} as moments
        on
            moments.key = {{ parent('moments') }}
            and {{ same('landslides', 'moments') }}
),

placed as materialized (
    select
        landslides.*,
        landslides.excluded_reason is null
        and ({{ parent('remove_in') }} is null or get_bit(biased_ground.cells, landslides.cell) = 1)
            as may_be_removed
    from dated as landslides
    left join biased_ground on landslides.tile_id = biased_ground.tile_id
),

landslides as (
    select
        landslides.*,
        case {{ text_setting('masks_by') }}
            when 'inventory' then landslides.inventory
            when 'source' then coalesce(records.source, landslides.inventory)
            when 'event' then coalesce(records.event, 'unknown')
            else ''
        end as label,
        hashint4extended(
            landslides.cell, hashint4extended(landslides.tile_id, {{ setting('seed') }}::bigint + 1)
        ) as lot
    from placed as landslides
    inner join {{ ref('int_model_records') }} as records
        on {{ same('landslides', 'records') }}
),

ranked as (
    select
        landslides.*,
        parts.name as part,
        row_number() over (
            partition by landslides.may_be_removed
            order by landslides.lot, st_x(landslides.point), st_y(landslides.point), landslides.record_no
        ) as rank,
        count(*) over (partition by landslides.may_be_removed) as among
    from landslides
    left join parts on lsm_core.label_key(landslides.label) = parts.label
)

select
    inventory,
    record_no,
    point,
    any_point,
    part,
    lot,
    case
        when excluded_reason is not null then excluded_reason
        when may_be_removed and rank <= round({{ setting('remove_share') }}::numeric * among)
            then 'removed to simulate bias'
    end as excluded_reason
from ranked
where case
    when part is null and excluded_reason is null
        then lsm_core.require(false, format(
            'the design has no mask for the %s %L. Add it to masks, or filter those records out.',
            {{ text_setting('masks_by') }}, label
        ))
    else true
end
