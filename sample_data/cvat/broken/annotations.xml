<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta><task><labels><label><name>pedestrian</name></label><label><name>car</name></label></labels></task></meta>
  <image id="0" name="street_00.png" width="320" height="240">
    <box label="pedestrian" occluded="0" xtl="19.00" ytl="81.00" xbr="52.00" ybr="162.00">
    </box>
    <box label="pedestrian" occluded="0" xtl="91.00" ytl="77.00" xbr="122.00" ybr="152.00">
    </box>
    <box label="car" occluded="0" xtl="160.00" ytl="215.00" xbr="303.00" ybr="149.00">
    </box>
  </image>
  <image id="1" name="street_01.png" width="320" height="240">
    <box label="bicycle" occluded="0" xtl="262.00" ytl="85.00" xbr="293.00" ybr="162.00">
    </box>
    <box label="pedestrian" occluded="0" xtl="201.00" ytl="75.00" xbr="233.00" ybr="154.00">
    </box>
    <box label="car" occluded="0" xtl="35.00" ytl="155.00" xbr="160.00" ybr="213.00">
    </box>
  </image>
</annotations>
