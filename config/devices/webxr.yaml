# A VR controller or a phone, through the console's WebXR page.
version: 1
driver: tracker
settings:
  topic: console/pose
  cure: start tracking on the console's page, and keep the controller in view
console_deadman: true
scale: 0.7
fine: 0.2
