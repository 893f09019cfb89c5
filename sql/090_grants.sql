-- What each role may do. Rights go straight to the user, so lsmdb creates no role, and a grant in
-- one database means nothing in another.

create or replace function lsm_core.apply_grants(to_user text)
returns void
language plpgsql
as $$
declare
    views constant text := 'lsm.inventory_records, lsm.inventory_points, lsm.inventory_lines, '
        'lsm.inventory_polygons, lsm.survey_records, lsm.survey_tracks, lsm.survey_areas';
    -- Not the revision, the review, or who changed it when.
    content constant text := 'source_id, geom, problem, earliest, latest, date_text, type, activity, '
        'trigger, event, source, reliability, accuracy_m, links, attributes, is_retired';
    products text := (
        select string_agg(distinct attrelid::regclass::text, ', ')
        from pg_attribute inner join pg_class on pg_class.oid = attrelid
        where relnamespace = 'lsm_core'::regnamespace and relkind = 'r' and attname in ('key', 'trial')
    );
    -- Users may keep objects of their own in lsm.
    everything text := (
        select string_agg(format('%s.%I', relnamespace::regnamespace, relname), ', ')
        from pg_class
        where relkind in ('r', 'v') and (
            relnamespace = 'lsm_core'::regnamespace
            or relnamespace = 'lsm'::regnamespace and relname = any(lsm_core.lsm_views())
        )
    );
    rights text;
begin
    execute format(
        'revoke all on %s from %I; revoke usage on schema lsm, lsm_core, lsm_maps from %2$I', everything, to_user
    );
    for rights in
        select what from (values
            ('{reader,editor,reviewer,modeller}'::text[], 'usage on schema lsm, lsm_core, lsm_maps'),
            ('{reader,editor,reviewer,modeller}', 'select on ' || everything),
            ('{editor,reviewer}', 'insert, update, delete on ' || views),
            ('{editor,reviewer}', format(
                'insert (inventory, id, kind, %1$s), update (%1$s) on lsm_core.shared_records', content
            )),
            ('{editor,reviewer}', 'insert (inventory, file, sha256, source) on lsm_core.imports'),
            ('{editor,reviewer}', 'insert on lsm_core.terms'),
            ('{editor,reviewer}', 'insert, update on lsm_core.value_map, lsm_core.import_bases'),
            ('{reviewer}', 'update (review) on lsm.inventory_review'),
            ('{modeller}', 'insert, update, delete on lsm_core.studies, lsm_core.steps, ' || products),
            ('{modeller}', 'insert, update, delete on lsm_core.track_record, lsm_core.track_states'),
            ('{modeller}', 'insert (study, run_id, cause) on lsm_core.publications'),
            ('{modeller}', 'insert, update, delete on lsm_core.rain_sites, lsm_core.rain_chunks')
        ) as rights (roles, what)
        where roles && array(select role from lsm_core.grants where grantee = to_user)
    loop
        execute format('grant %s to %I', rights, to_user);
    end loop;
end
$$;

revoke execute on function lsm_core.apply_grants from public;

-- New views and tables reach those who have a role already.
select lsm_core.apply_grants(pg_roles.rolname)
from pg_roles
where pg_roles.rolname in (select grants.grantee from lsm_core.grants);

-- A backup holds no rights, so the published rasters get theirs again.
do $$
declare
    name text;
begin
    for name in
        select relation from lsm_core.map_layers where to_regclass(format('lsm_maps.%I', relation)) is not null
        union all
        select overviews.name from lsm_core.map_layers, lsm_core.overviews_of(relation) as overviews
    loop
        execute format('grant select on lsm_maps.%I to public', name);
    end loop;
end
$$;
