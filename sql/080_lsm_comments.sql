-- What each column of schema lsm means. One name means one thing, in whichever view it stands.

comment on schema lsm is 'Landslide susceptibility: inventories, samples, metrics and maps.';
comment on schema lsm_core is 'The inner workings of lsmdb. Query schema lsm instead.';

-- lsmdb's own views. Users may keep theirs in lsm too.
create or replace function lsm_core.lsm_views()
returns name[]
language sql immutable
as $$
    select '{
        classes, common_folds, common_samples, effects, features, fold_metrics, folds, inventories,
        inventory_history, inventory_imports, inventory_lines, inventory_points, inventory_polygons,
        inventory_quality, inventory_records, inventory_review, inventory_vocabulary,
        landslide_cells, landslides, layers, left_out, masks, performance, performance_history,
        routes, run_inventories, runs, samples, score_classes, studies, survey_areas,
        survey_records, survey_tracks
    }'::name[]
$$;

do $$
declare
    statement text;
begin
    for statement in
        select format('comment on column lsm.%I.%I is %L', table_name, column_name, meaning)
        from information_schema.columns
        inner join (values
            ('accuracy_m', 'How far off the position may be, in metres.'),
            ('action', 'added, changed, retired, restored or reviewed.'),
            ('activity', 'The state of activity, such as active or dormant.'),
            ('after', 'The record after the change.'),
            ('area_km2', 'The area, in square kilometres.'),
            ('area_m2', 'The landslide''s area, in square metres.'),
            ('areal_fraction', 'The share of the cell that lies in the landslide.'),
            ('attributes', 'The record''s other columns, as in its file.'),
            ('awaiting_review', 'The number of landslides that no reviewer has judged yet.'),
            ('before', 'The record before the change. Null when it was added.'),
            ('category', 'The source, year, size class or reason.'),
            ('cell_m', 'The side of a grid cell, in metres.'),
            ('centrality', 'The cell''s distance from the landslide''s margin, from 0 to 1 at the innermost cell.'),
            ('changed_at', 'When the last change was made.'),
            ('changed_by', 'The database user who made it.'),
            ('class_rank', '1 for very low to 5 for very high.'),
            ('compactness_deg', 'The mean angle, at the landslide''s highest cell, between its lowest cell and each other one.'),
            ('created_at', 'When the run was completed.'),
            ('date_text', 'The date as it was typed.'),
            ('dimension', 'What the records are counted by: source, year, size or reason.'),
            ('duplicate_of', 'The source_id of the record that stands for this one. Null if it is no duplicate.'),
            ('duplicate_of_inventory', 'That record''s inventory.'),
            ('earliest', 'The landslide happened no earlier than this. Null if unknown.'),
            ('effect', 'What the predictor adds to the logit of the score.'),
            ('elevation', 'The cell''s height within its landslide, from 0 at the toe to 1 at the crown.'),
            ('error', 'Why the run failed.'),
            ('event', 'The storm or earthquake that it belongs to.'),
            ('excluded_reason', 'Why the record cannot be used. Null if it can.'),
            ('field', 'type, activity, trigger or reliability.'),
            ('fields', 'The fields that changed.'),
            ('file', 'The file''s name.'),
            ('fold', 'The fold that was held out, from 1.'),
            ('folds', 'The number of folds that were scored.'),
            ('folds_skipped', 'The number of folds that lacked landslides or absences.'),
            ('geom', 'The geometry, in EPSG:4326.'),
            ('height', 'The number of grid rows.'),
            ('held_out_area_km2', 'The searched area that does so, estimated from the common test''s absences.'),
            ('held_out_landslides', 'Landslides of the common test that score in the class in spatial cross-validation, on average.'),
            ('held_out_per_km2', 'Held-out landslides per square kilometre of held-out area.'),
            ('id', 'A shared record''s id, which is unique across databases. Null for a record from a study''s file.'),
            ('import_id', 'The import that made the change. Null for an edit.'),
            ('inventory', 'The inventory''s name: in the study file, or of a shared one. Null for an absence.'),
            ('iqr', 'The interquartile range over the folds.'),
            ('is_covered', 'Whether the cell''s centre lies in the polygon. Without such cells, the landslide''s point decides.'),
            ('is_landslide', 'True for a landslide, false for an absence.'),
            ('is_published', 'Whether this is the run that the other views show.'),
            ('keys', 'The ledger key of each input and product of the run.'),
            ('kind', 'continuous, ordinal or categorical.'),
            ('label', 'The name of the class. Null where the value is a plain number.'),
            ('lacks_evidence', 'True for a class with too few samples to judge. Its cells never score below 0.4.'),
            ('landslides', 'The number of sampled landslides in the class.'),
            ('landslides_per_km2', 'Landslides per square kilometre of searched area. The map was fitted on them.'),
            ('latest', 'The landslide happened no later than this. Null if unknown.'),
            ('layer', 'The name of a layer or terrain factor.'),
            ('learner', 'glm or gam.'),
            ('links', 'Paths or URLs of photos and reports, one a line.'),
            ('lower', 'The lower end of the effect''s 95 % interval.'),
            ('map_area_km2', 'The class''s area on the whole map, in square kilometres.'),
            ('mask', 'The mask''s name in the study file, or MODEL.searched and the like.'),
            ('mean', 'The mean over the folds.'),
            ('median', 'The median over the folds.'),
            ('metric', 'auroc; auroc_slope_only, of slope alone; auroc_without_flat, on slopes of 5 degrees or more; and the same on the common test, as auroc_common and so on.'),
            ('model', 'The model''s name in the study file.'),
            ('needs_review', 'Whether new landslides enter models only once accepted.'),
            ('ogc_fid', 'The row''s key, for QGIS and GDAL.'),
            ('part', 'The event or source whose mask the sample comes from. Null without such masks.'),
            ('point', 'The one point that stands for the landslide, in EPSG:4326.'),
            ('predictor', 'The name of a layer or terrain factor that the model uses.'),
            ('read_at', 'When the inventory was read.'),
            ('record_no', 'The record''s place in its inventory, from 1. Null for an absence.'),
            ('records', 'The number of landslide records.'),
            ('reliability', 'How sure it is that this is a landslide: high, medium or low.'),
            ('repeat', 'The repeat of the cross-validation, from 1. It counts on through balanced draws.'),
            ('retired', 'The number of deleted records. They stay in the history.'),
            ('review', 'accepted or rejected. Null until a reviewer has judged it.'),
            ('revision', 'The number of a shared record''s state, from 1.'),
            ('run_id', 'The run. Null until it is complete.'),
            ('sample_id', 'The sample''s number within its model.'),
            ('samples', 'The number of samples in the class.'),
            ('scheme', 'How folds were made: spatial (k-means on the coordinates) or random.'),
            ('score', 'From 0 to 1. It ranks places and is no probability.'),
            ('score_from', 'The lowest score of the class.'),
            ('score_to', 'The score at which the next class starts.'),
            ('searched_area_km2', 'The class''s area where landslides were looked for, in square kilometres.'),
            ('seed', 'The seed of the absences and folds.'),
            ('settings', 'The study''s settings with their defaults, and its files'' names and checksums.'),
            ('sha256', 'The checksum of the file, or of the shared inventory''s state.'),
            ('shared', 'The shared inventory. Null for a file.'),
            ('slope_only_score', 'The score from a model of slope alone, on the same folds.'),
            ('source', 'Who or what mapped it.'),
            ('source_id', 'The record''s id in its file, or else its row number or shared id.'),
            ('source_value', 'A value in a source file that stands for the term.'),
            ('srid', 'The EPSG code of the grid.'),
            ('status', 'complete, pending or failed.'),
            ('stratum', 'The sample''s class or watershed. Null without strata.'),
            ('study', 'The study''s name.'),
            ('surveys', 'The number of surveyed areas and tracks.'),
            ('term', 'A value that the field may have.'),
            ('tile_id', 'The tile of 256 by 256 cells.'),
            ('trigger', 'What set it off, such as rainfall.'),
            ('type', 'The type of movement, such as fall or debris flow.'),
            ('unit', 'The unit of the values, if known.'),
            ('upper', 'The upper end of the effect''s 95 % interval.'),
            ('usable', 'How many of the records can enter a model.'),
            ('value', 'The value of the layer, predictor or metric.'),
            ('versions', 'The versions of the packages that fitted the model.'),
            ('was_repaired', 'Whether the geometry was invalid and had to be repaired.'),
            ('width', 'The number of grid columns.')
        ) as glossary (name, meaning) on name = column_name
        where table_schema = 'lsm' and table_name = any(lsm_core.lsm_views())
    loop
        execute statement;
    end loop;
end
$$;
