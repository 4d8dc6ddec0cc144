"""From descriptors to people: grouping, recognition and decisions. No model loads here."""
