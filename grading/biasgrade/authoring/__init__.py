"""Making a lab: build it, deal its cases, prove its marks, start another or its next edition."""
