<?xml version="1.0" encoding="UTF-8"?>
<Catch name="c">
  <Group name="c">
    <TestCase name="loops" filename="c.cc" line="4">
      <BenchmarkResults name="pairs n=8" samples="10" resamples="100" iterations="575" clockResolution="118.067" estimatedDuration="1.17875e+06">
        <!--All values in nano seconds-->
        <mean value="210.508" lowerBound="204.157" upperBound="221.445" ci="0.95"/>
        <standardDeviation value="12.4708" lowerBound="4.25221" upperBound="16.6735" ci="0.95"/>
        <outliers variance="0.182191" lowMild="0" lowSevere="0" highMild="1" highSevere="1"/>
      </BenchmarkResults>
      <BenchmarkResults name="Walk 64" samples="10" resamples="100" iterations="587" clockResolution="118.067" estimatedDuration="1.17987e+06">
        <!--All values in nano seconds-->
        <mean value="201.07" lowerBound="198.21" upperBound="209.478" ci="0.95"/>
        <standardDeviation value="8.39996" lowerBound="0.2231" upperBound="13.7292" ci="0.95"/>
        <outliers variance="0.0910472" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <BenchmarkResults name="pairs n=16" samples="10" resamples="100" iterations="148" clockResolution="118.067" estimatedDuration="1.18548e+06">
        <!--All values in nano seconds-->
        <mean value="840.466" lowerBound="804.852" upperBound="883.593" ci="0.95"/>
        <standardDeviation value="59.3614" lowerBound="49.0973" upperBound="73.0478" ci="0.95"/>
        <outliers variance="0.187471" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <BenchmarkResults name="Walk 128" samples="10" resamples="100" iterations="287" clockResolution="118.067" estimatedDuration="1.18244e+06">
        <!--All values in nano seconds-->
        <mean value="414.684" lowerBound="410.221" upperBound="427.619" ci="0.95"/>
        <standardDeviation value="12.2613" lowerBound="2.06254" upperBound="18.6665" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <BenchmarkResults name="pairs n=32" samples="10" resamples="100" iterations="39" clockResolution="118.067" estimatedDuration="1.20978e+06">
        <!--All values in nano seconds-->
        <mean value="3117.01" lowerBound="3064.06" upperBound="3222.95" ci="0.95"/>
        <standardDeviation value="109.259" lowerBound="60.4052" upperBound="159.77" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="2"/>
      </BenchmarkResults>
      <BenchmarkResults name="Walk 256" samples="10" resamples="100" iterations="149" clockResolution="118.067" estimatedDuration="1.18753e+06">
        <!--All values in nano seconds-->
        <mean value="811.766" lowerBound="789.54" upperBound="840.705" ci="0.95"/>
        <standardDeviation value="45.9494" lowerBound="1.58318" upperBound="59.925" ci="0.95"/>
        <outliers variance="0.180493" lowMild="0" lowSevere="0" highMild="0" highSevere="2"/>
      </BenchmarkResults>
      <BenchmarkResults name="pairs n=64" samples="10" resamples="100" iterations="10" clockResolution="118.067" estimatedDuration="1.2244e+06">
        <!--All values in nano seconds-->
        <mean value="12208.4" lowerBound="12127.5" upperBound="12366.9" ci="0.95"/>
        <standardDeviation value="235.291" lowerBound="11.2225" upperBound="359.592" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <BenchmarkResults name="Walk 512" samples="10" resamples="100" iterations="76" clockResolution="118.067" estimatedDuration="1.19624e+06">
        <!--All values in nano seconds-->
        <mean value="1571.33" lowerBound="1556.37" upperBound="1600.49" ci="0.95"/>
        <standardDeviation value="42.2833" lowerBound="3.07541" upperBound="65.0764" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <BenchmarkResults name="pairs n=128" samples="10" resamples="100" iterations="3" clockResolution="118.067" estimatedDuration="1.52292e+06">
        <!--All values in nano seconds-->
        <mean value="49168.6" lowerBound="48492.4" upperBound="50928.9" ci="0.95"/>
        <standardDeviation value="1389.7" lowerBound="50.7503" upperBound="1922.33" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="2"/>
      </BenchmarkResults>
      <BenchmarkResults name="Walk 1024" samples="10" resamples="100" iterations="38" clockResolution="118.067" estimatedDuration="1.1837e+06">
        <!--All values in nano seconds-->
        <mean value="3127.61" lowerBound="3097.94" upperBound="3190.86" ci="0.95"/>
        <standardDeviation value="89.38" lowerBound="51.1362" upperBound="122.95" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="2"/>
      </BenchmarkResults>
      <BenchmarkResults name="pairs n=256" samples="10" resamples="100" iterations="1" clockResolution="118.067" estimatedDuration="2.32355e+06">
        <!--All values in nano seconds-->
        <mean value="196980" lowerBound="194982" upperBound="200761" ci="0.95"/>
        <standardDeviation value="4992.38" lowerBound="3043.37" upperBound="6258.94" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <BenchmarkResults name="Walk 2048" samples="10" resamples="100" iterations="20" clockResolution="118.067" estimatedDuration="1.2404e+06">
        <!--All values in nano seconds-->
        <mean value="6208.01" lowerBound="6139.1" upperBound="6346.38" ci="0.95"/>
        <standardDeviation value="201.638" lowerBound="11.2963" upperBound="329.033" ci="0.95"/>
        <outliers variance="0.09" lowMild="1" lowSevere="0" highMild="0" highSevere="1"/>
      </BenchmarkResults>
      <BenchmarkResults name="pairs n=512" samples="10" resamples="100" iterations="1" clockResolution="118.067" estimatedDuration="7.97518e+06">
        <!--All values in nano seconds-->
        <mean value="784472" lowerBound="779997" upperBound="788449" ci="0.95"/>
        <standardDeviation value="7136.15" lowerBound="4848.34" upperBound="9192.59" ci="0.95"/>
        <outliers variance="0.09" lowMild="0" lowSevere="0" highMild="0" highSevere="0"/>
      </BenchmarkResults>
      <BenchmarkResults name="Walk 4096" samples="10" resamples="100" iterations="10" clockResolution="118.067" estimatedDuration="1.2377e+06">
        <!--All values in nano seconds-->
        <mean value="12525.3" lowerBound="12294" upperBound="12969.3" ci="0.95"/>
        <standardDeviation value="508.416" lowerBound="325.112" upperBound="715.161" ci="0.95"/>
        <outliers variance="0.0905167" lowMild="0" lowSevere="0" highMild="1" highSevere="1"/>
      </BenchmarkResults>
      <OverallResult success="true"/>
    </TestCase>
    <OverallResults successes="0" failures="0" expectedFailures="0"/>
    <OverallResultsCases successes="1" failures="0" expectedFailures="0"/>
  </Group>
  <OverallResults successes="0" failures="0" expectedFailures="0"/>
  <OverallResultsCases successes="1" failures="0" expectedFailures="0"/>
</Catch>
