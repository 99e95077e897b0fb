-- One row is the rule for a type of event.
-- Parameters: rules (a JSON array)
select
    unnest(
        json_transform(
            $rules,
            '[{"event_type": "varchar", "meaning": "varchar", "weight": "double",
               "min_value": "double", "dismissal_value": "double"}]'
        ),
        recursive := true
    )
