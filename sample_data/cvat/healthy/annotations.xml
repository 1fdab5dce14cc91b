<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta><task><labels><label><name>pedestrian</name></label><label><name>car</name></label></labels></task></meta>
  <image id="0" name="street_00.png" width="320" height="240">
    <box label="pedestrian" occluded="0" xtl="262.00" ytl="79.00" xbr="294.00" ybr="154.00">
    </box>
    <box label="pedestrian" occluded="0" xtl="192.00" ytl="74.00" xbr="227.00" ybr="158.00">
    </box>
    <box label="car" occluded="0" xtl="26.00" ytl="149.00" xbr="155.00" ybr="210.00">
    </box>
  </image>
  <image id="1" name="street_01.png" width="320" height="240">
    <box label="pedestrian" occluded="0" xtl="35.00" ytl="85.00" xbr="65.00" ybr="157.00">
    </box>
    <box label="pedestrian" occluded="0" xtl="89.00" ytl="83.00" xbr="119.00" ybr="159.00">
    </box>
    <box label="car" occluded="0" xtl="174.00" ytl="154.00" xbr="300.00" ybr="213.00">
    </box>
  </image>
</annotations>
