models:
  - name: int_rain_query
    description: One row, with how the job's samples are dated and what rain they need.
  - name: int_failure_times
    description: One row a usable landslide, with its day or hour if that is known or imputed.
  - name: int_storms
    description: One row a dated presence, with the span of its storm.
  - name: int_absence_spans
    description: One row an absence, with the span of time that its date is drawn from.

  - name: moments
    description: One row a usable landslide, with its time and its rain, or why a dated model cannot use it.

  - name: sample_times
    description: One row a dated sample, with its rain predictors in the order of the job's names.

unit_tests:
  - name: a_missing_date_comes_from_its_event_and_its_own_range
    model: int_failure_times
    overrides:
      macros:
        job: select '{"seed":1,"impute_dates":true,"dating":{"resolution":"day"}}'::jsonb as settings
    given:
      - input: ref('int_model_landslides')
        format: sql
        rows: |
          select 'a' as inventory, n as record_no, null as point, 0 as tile_id, n as cell, null as excluded_reason
          from generate_series(1, 7) as n
      - input: ref('int_model_records')
        format: sql
        rows: |
          select 'a' as inventory, record_no, event, earliest::timestamp, latest::timestamp from (values
            (1, 'June', '2009-06-23', '2009-06-23 23:59:59'),
            (2, 'June', '2009-06-25 14:00', '2009-06-25 14:59:59'),
            (3, 'June', '2009-06-24', '2009-06-30'),
            (4, 'June', '2009-07-01', '2009-07-31'),
            (5, 'May', null, null),
            (6, null, '2010-01-01', '2010-01-01 23:59:59'),
            (7, null, null, null)
          ) as records (record_no, event, earliest, latest)
    expect:
      rows:
        - {record_no: 1, moment: "2009-06-23"}
        - {record_no: 2, moment: "2009-06-25"}
        - {record_no: 3, moment: "2009-06-25"}
        - {record_no: 4, moment: null}
        - {record_no: 5, moment: null}
        - {record_no: 6, moment: "2010-01-01"}
        - {record_no: 7, moment: null}
