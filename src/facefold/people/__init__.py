"""From descriptors to people: grouping, recognition and suggestions. No model loads here."""
