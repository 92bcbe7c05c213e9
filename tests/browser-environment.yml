# The browser in which ./run test opens a report.
name: fuselens-browser
channels:
  - conda-forge
  - nodefaults
dependencies:
  - firefox
  - geckodriver
  - gtk3
  - alsa-lib
