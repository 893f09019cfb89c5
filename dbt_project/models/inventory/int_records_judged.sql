-- What a record's review and activity make of it, wherever it lies.
with roles as (
    select
        lsm_core.label_key(role.key) as activity,
        role.value as counts_as
    from jsonb_each_text({{ setting('counts_as') }}) as role
),

judged as (
    select
        records.record_no,
        records.review,
        coalesce(records.activity, 'unknown') as activity,
        roles.counts_as
    from {{ ref('records') }} as records
    left join roles on lsm_core.label_key(coalesce(records.activity, 'unknown')) = roles.activity
    where records.key = {{ parent('records') }}
)

select
    record_no,
    case
        when review = 'rejected' then 'rejected in review'
        when review = 'awaited' then 'awaiting review'
        when counts_as != 'presence' then format('activity %s counts as %s', activity, counts_as)
    end as reason,
    -- A record that no reviewer has accepted cannot open ground to absences.
    coalesce(review = 'awaited', false)
    or (coalesce(review, '') != 'rejected' and coalesce(counts_as, '') != 'absence')
        as bars_absences
from judged
where case
    when counts_as is null and activity != 'unknown' and exists (select 1 from roles)
        then lsm_core.require(false, format(
            'counts_as does not say what activity %L counts as. Add it.', activity
        ))
    else true
end
