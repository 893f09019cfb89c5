"""The stages that Python runs: the module of each, and how its progress is told."""

# Imported on use: a run that finds nothing to do loads no numerical library.
MODULES = {
    **dict.fromkeys(
        ["load_dem", "load_inventory", "load_raster", "load_shapes", "load_osm"], "loading"
    ),
    **dict.fromkeys(["route", "viewshed", "watersheds", "neighbours", "buffer"], "masking"),
    **dict.fromkeys(["extent", "critical_events", "rain_events", "thresholds"], "events"),
    "load_rain": "rain_loading",
    "difference": "predicting",
    "fit": "fitting",
    "predict": "predicting",
    "compare": "comparing",
    "breaks": "classing",
    "domain": "domains",
    "adopt": "adopting",
    "reach": "reaching",
    **dict.fromkeys(["load_places", "place_scores", "place_logits"], "places"),
    **dict.fromkeys(["experiment", "variant_fit"], "experimenting"),
}
DOING = {
    "terrain": "Computing",
    "distance": "Measuring the distance to",
    "route": "Finding the round past all landslides for",
    "viewshed": "Finding the visible ground for",
    "watersheds": "Deriving watersheds for",
    "neighbours": "Finding neighbouring watersheds for",
    "buffer": "Buffering",
    "extent": "Laying a grid around the gauges, since there is no",
    "critical_events": "Finding the critical rain events of",
    "rain_events": "Finding the rain events of",
    "thresholds": "Fitting the threshold",
    "difference": "Mapping",
    "fit": "Fitting and cross-validating",
    "predict": "Mapping",
    "compare": "Comparing",
    "breaks": "Setting the classes of",
    "domain": "Finding the conditions known to",
    "adopt": "Copying the model",
    "reach": "Following the flow paths below",
    "place_scores": "Scoring",
    "place_logits": "Preparing for new rain:",
    "experiment": "Running the experiment",
    "variant_fit": "Fitting the variant",
}
