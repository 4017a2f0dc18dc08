# The keyboard and mouse, through the console. SI units and radians; docs/devices.md has the keys.
version: 1
driver: joy
settings:
  topic: console/joy
  cure: open the console and click on its page
console_deadman: true
axes: {forward: 0, left: 1, up: 2, roll: 3, pitch: 4, yaw: 5}
speed: 0.08
angular_speed: 0.5
dead_zone: 0.0
ramp: 0.25                # so that a tap of 80 ms moves 1 mm, and 0.1 mm in fine mode
fine: 0.1
press: 15                 # a key cannot be pressed gently
