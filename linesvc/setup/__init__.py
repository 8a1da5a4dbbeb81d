"""`linesvc setup`: the pages that commission a station, and tend its molds and repairs."""
