-- The classes of the layer to be recoded, beside the setting that names each, if any does.
with source_classes as (
    select distinct
        classes.value,
        classes.label
    from {{ source('python', 'classes') }} as classes
    where classes.key = {{ parent('source_classes') }}
),

rules as (
    select
        rule ->> 'class' as named,
        rule
    from jsonb_array_elements({{ setting('rules') }}) as rule
),

matched as materialized (
    select
        source_classes.value,
        source_classes.label,
        rules.named,
        rules.rule,
        count(*) over (partition by source_classes.value) as times_named
    from source_classes
    full join rules on lsm_core.label_key(source_classes.label) = lsm_core.label_key(rules.named)
)

select
    value,
    label,
    rule
from matched
where
    lsm_core.require(label is not null, format(
        'there is no class %L. The classes are: %s.',
        named,
        (select string_agg(known.label, ', ' order by known.value) from source_classes as known)
    ))
    and lsm_core.require(
        label is null or times_named = 1, format('class %L is named twice. Remove one.', label)
    )
