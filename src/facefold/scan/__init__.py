"""From files to faces in the catalog: plan, examine on every core, store."""
