<?xml version="1.0" encoding="UTF-8"?>
<!-- Makes a node receive by UDP on loopback, not through shared memory. A process that is killed
     while it holds the lock of its shared-memory port blocks all who publish to it, for seconds. -->
<dds xmlns="http://www.eprosima.com">
  <profiles>
    <participant profile_name="teleop_copilot" is_default_profile="true">
      <rtps>
        <defaultUnicastLocatorList>
          <locator>
            <udpv4>
              <address>127.0.0.1</address>
            </udpv4>
          </locator>
        </defaultUnicastLocatorList>
      </rtps>
    </participant>
  </profiles>
</dds>
