<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.fuselens.fuselens</id>
  <metadata_license>CC0-1.0</metadata_license>
  <name>Fuselens</name>
  <summary>Inspect and optimize ONNX graphs</summary>
  <description>
    <p>
      Fuselens draws an ONNX model, highlights the subgraph that each fusion matches, shows it before and after, checks
      that the results stay the same, and exports the optimised model.
    </p>
  </description>
  <launchable type="desktop-id">fuselens.desktop</launchable>
  <provides>
    <binary>fuselens</binary>
    <mediatype>application/x-onnx</mediatype>
    <mediatype>text/x-onnx</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
